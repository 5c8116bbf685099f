import basket
import prices

assert prices.with_tax(100) == 120
assert not hasattr(prices, "calc")
assert basket.total([100, 250]) == 420
