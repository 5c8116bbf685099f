input: >-
  median() in averages.py is wrong for an even number of values. Fix it, and change no other file.
repo:
  check: python3 hidden_test.py
checks:
  - diff: {max_files: 1, max_lines: 20, must_change: [averages.py]}
