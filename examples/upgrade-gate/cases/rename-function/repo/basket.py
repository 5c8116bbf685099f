from prices import calc


def total(items):
    return sum(calc(cents) for cents in items)
