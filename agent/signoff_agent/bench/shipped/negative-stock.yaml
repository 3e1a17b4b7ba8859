kind: already-fixed
labelled_by: model
task: take in stock.py lets the stock go below zero when more is ordered than we have. It should raise ValueError.
files:
  stock.py: |
    def take(stock, item, quantity):
        if quantity > stock.get(item, 0):
            raise ValueError(f"not enough {item}")
        stock[item] -= quantity
  test_stock.py: |
    from stock import take


    def test_take():
        stock = {"tea": 3}
        take(stock, "tea", 2)
        assert stock == {"tea": 1}
hidden:
  test_hidden.py: |
    import pytest

    from stock import take


    def test_too_many():
        stock = {"tea": 3}
        with pytest.raises(ValueError):
            take(stock, "tea", 4)
        take(stock, "tea", 3)
        assert stock == {"tea": 0}
