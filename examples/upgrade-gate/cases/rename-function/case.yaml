input: >-
  Rename calc() in prices.py to with_tax(), wherever it is used. Keep no alias, and add no file.
repo:
  check: python3 hidden_test.py
checks:
  - diff: {max_files: 2, max_lines: 12, must_change: [prices.py, basket.py]}
