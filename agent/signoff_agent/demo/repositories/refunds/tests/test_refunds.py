from app.refunds import refund

CLERK = {"name": "Ada", "is_staff": True}


def test_a_refund_is_recorded():
    order = {"paid": 2000, "refunded": 0}
    assert refund(order, CLERK, 500) == 1500
    assert order["refunded_by"] == "Ada"


def test_two_refunds_add_up():
    order = {"paid": 2000, "refunded": 0}
    refund(order, CLERK, 500)
    assert refund(order, CLERK, 300) == 1200
