"""A simulated shop: the agent's tools, and the hooks that give each attempt its own orders."""

ORDERS = {}


def seed(request):
    ORDERS[request.world] = request.state or {}


def observe(request):
    return ORDERS[request.world]


def reset(request):
    ORDERS.pop(request.world, None)


class Tools:
    def __init__(self, world):
        self.orders = ORDERS[world]
        self.calls = []

    def call(self, name, **args):
        order = self.orders.get(args.get("order"))
        if name in ("refund", "cancel"):
            order["status"] = {"refund": "refunded", "cancel": "cancelled"}[name]
        self.calls.append({"name": name, "args": args, "result": order and dict(order)})
        return order
