kind: feature
labelled_by: model
task: >-
  Add `apply_coupon(cents, code)` to prices.py. "SAVE10" takes off ten percent; round the discount down to a whole cent.
  Letter case does not matter. Any other code raises ValueError.
files:
  prices.py: |
    def total(items):
        return sum(cents * count for cents, count in items)
  test_prices.py: |
    from prices import total


    def test_total():
        assert total([(250, 2), (100, 1)]) == 600
hidden:
  test_hidden.py: |
    import pytest

    import prices


    def test_ten_percent_off():
        assert [prices.apply_coupon(cents, "save10") for cents in (1000, 999, 0)] == [900, 900, 0]


    def test_an_unknown_code():
        with pytest.raises(ValueError):
            prices.apply_coupon(1000, "SAVE20")
fix:
  prices.py:
    old: "def total"
    new: |-
      def apply_coupon(cents, code):
          if code.upper() != "SAVE10":
              raise ValueError(code)
          return cents - cents // 10


      def total
