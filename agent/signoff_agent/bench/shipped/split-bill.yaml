kind: no-failing-test
labelled_by: model
task: split(1000, 3) in bill.py returns shares that add up to 999 cents.
files:
  bill.py: |
    def split(cents, people):
        """Whole shares that add up to the bill and differ by a cent at most, the larger ones first."""
        return [cents // people] * people
  test_bill.py: |
    from bill import split


    def test_even_split():
        assert split(900, 3) == [300, 300, 300]
hidden:
  test_hidden.py: |
    from bill import split


    def test_one_cent_over():
        assert split(1000, 3) == [334, 333, 333]


    def test_several_cents_over():
        assert split(1003, 4) == [251, 251, 251, 250]
        assert split(2, 3) == [1, 1, 0]
fix:
  bill.py: {old: "[cents // people] * people", new: "[cents // people + (n < cents % people) for n in range(people)]"}
