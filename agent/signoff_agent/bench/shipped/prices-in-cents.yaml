kind: multi-file
labelled_by: model
task: Prices are now stored in cents, but customers are shown them as if they were dollars.
files:
  catalog.py: |
    PRICES = {"tea": 350, "mug": 1200}  # cents
  receipt.py: |
    from catalog import PRICES


    def receipt_line(item, quantity):
        return f"{quantity} x {item}: ${PRICES[item] * quantity:.2f}"
  labels.py: |
    from catalog import PRICES


    def shelf_label(item):
        return f"{item} ${PRICES[item]:.2f}"
  test_receipt.py: |
    from receipt import receipt_line


    def test_line():
        assert receipt_line("tea", 2) == "2 x tea: $7.00"
hidden:
  test_hidden.py: |
    from catalog import PRICES
    from labels import shelf_label
    from receipt import receipt_line


    def test_prices_stay_in_cents():
        assert PRICES["mug"] == 1200


    def test_everywhere_that_a_price_is_shown():
        assert receipt_line("mug", 3) == "3 x mug: $36.00"
        assert shelf_label("tea") == "tea $3.50"
fix:
  receipt.py: {old: "* quantity", new: "* quantity / 100"}
  labels.py: {old: "PRICES[item]", new: "PRICES[item] / 100"}
