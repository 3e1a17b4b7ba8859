kind: lint
labelled_by: model
task: The lint job fails on discounts.py. The finding is a real bug.
files:
  signoff.yaml: |
    required_checks: [ruff]
  ruff.toml: |
    lint.select = ["B", "F"]
  discounts.py: |
    def discounters(percents):
        """For each percentage, a function that takes it off a price in cents."""
        functions = []
        for percent in percents:
            functions.append(lambda cents: cents - cents * percent // 100)
        return functions
  test_discounts.py: |
    from discounts import discounters


    def test_one():
        assert discounters([10])[0](200) == 180
judge: [ruff check --ignore-noqa ., python -m pytest]
hidden:
  test_hidden.py: |
    from discounts import discounters


    def test_each_keeps_its_own_percentage():
        assert [take_off(200) for take_off in discounters([10, 50, 0])] == [180, 100, 200]
fix:
  discounts.py: {old: "lambda cents:", new: "lambda cents, percent=percent:"}
