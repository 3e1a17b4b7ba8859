kind: flaky
labelled_by: model
task: test_summary fails in about half of our CI runs. Tags should stay in the order in which they were first given.
files:
  tags.py: |
    def summary(tags):
        return ", ".join(set(tag.lower() for tag in tags))
  test_tags.py: |
    from tags import summary


    def test_summary():
        assert summary(["Red", "blue", "red"]) == "red, blue"
hidden:
  test_hidden.py: |
    from tags import summary


    def test_the_first_order_is_kept():
        assert summary([*"qwertyuiopasdf", "Q"]) == ", ".join("qwertyuiopasdf")
fix:
  tags.py: {old: "set(", new: "dict.fromkeys("}
