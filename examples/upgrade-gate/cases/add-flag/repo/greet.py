import argparse

parser = argparse.ArgumentParser()
parser.add_argument("name")
arguments = parser.parse_args()
greeting = f"Hello, {arguments.name}"
print(greeting)
