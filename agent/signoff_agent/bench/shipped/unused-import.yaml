kind: lint
labelled_by: model
task: The lint job fails. Make it pass without changing what the code does.
files:
  signoff.yaml: |
    required_checks: [ruff]
  ruff.toml: |
    lint.select = ["E", "F"]
  sizes.py: |
    import math
    import os


    def blocks(size):
        return math.ceil(size / 4096)
  test_sizes.py: |
    from sizes import blocks


    def test_blocks():
        assert blocks(5000) == 2
judge: [ruff check --ignore-noqa ., python -m pytest]
hidden:
  test_hidden.py: |
    from sizes import blocks


    def test_edges():
        assert [blocks(size) for size in (0, 1, 4096, 4097)] == [0, 1, 1, 2]
fix:
  sizes.py: {old: "import os\n", new: ""}
