import subprocess
import sys


def greet(*arguments):
    return subprocess.check_output([sys.executable, "greet.py", *arguments], text=True)


assert greet("world") == "Hello, world\n"
assert greet("world", "--shout") == "HELLO, WORLD\n"
