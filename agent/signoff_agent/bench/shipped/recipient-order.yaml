kind: flaky-test
labelled_by: model
task: test_recipients fails on some runs and passes on others.
files:
  recipients.py: |
    def recipients(addresses):
        """Each address once, in the order in which they first appear."""
        return list(set(addresses))
  test_recipients.py: |
    from recipients import recipients


    def test_recipients():
        assert recipients(["a@example.com", "b@example.com", "a@example.com"]) == ["a@example.com", "b@example.com"]
hidden:
  test_hidden.py: |
    from recipients import recipients


    def test_first_appearance_decides():
        addresses = [f"{n * 7 % 30}@example.com" for n in range(30)]
        assert recipients(addresses + addresses[::-1]) == addresses
fix:
  recipients.py: {old: "set(addresses)", new: "dict.fromkeys(addresses)"}
