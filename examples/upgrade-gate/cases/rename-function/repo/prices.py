def calc(cents):
    return cents * 120 // 100
