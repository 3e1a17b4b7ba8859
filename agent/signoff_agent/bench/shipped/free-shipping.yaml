kind: ordinary
labelled_by: model
task: An order of exactly 50.00 is charged for shipping.
files:
  shipping.py: |
    FREE_FROM_CENTS = 5000


    def shipping_cents(subtotal_cents):
        """Shipping is free from 50.00 upwards, and 4.95 below that."""
        if subtotal_cents > FREE_FROM_CENTS:
            return 0
        return 495
  test_shipping.py: |
    from shipping import shipping_cents


    def test_small_order_pays():
        assert shipping_cents(1200) == 495


    def test_free_at_the_threshold():
        assert shipping_cents(5000) == 0
hidden:
  test_hidden.py: |
    from shipping import shipping_cents


    def test_around_the_threshold():
        assert [shipping_cents(n) for n in (4999, 5000, 5001, 90000)] == [495, 0, 0, 0]
fix:
  shipping.py: {old: "> FREE", new: ">= FREE"}
