from averages import median

assert median([4, 1, 3, 2]) == 2.5
assert median([9, 1, 5]) == 5
assert median([7]) == 7
