input: >-
  Give greet.py a --shout flag that prints the whole greeting in capitals. Change no other file.
repo:
  check: python3 hidden_test.py
checks:
  - diff: {max_files: 1, max_lines: 20, must_change: [greet.py]}
