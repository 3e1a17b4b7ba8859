def refund(order, user, cents):
    """Pays part of an order back, and returns what is left of it."""
    if not user["is_staff"]:
        raise PermissionError("only staff can refund an order")
    order["refunded_by"] = user["name"]
    order["refunded"] = cents
    return order["paid"] - order["refunded"]
