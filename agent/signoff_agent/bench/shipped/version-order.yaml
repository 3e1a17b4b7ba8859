kind: no-failing-test
labelled_by: model
task: latest(["1.9.0", "1.10.0"]) in versions.py returns "1.9.0", so the updater offers an old release.
files:
  versions.py: |
    def latest(versions):
        """The highest of some versions, each being numbers joined by dots."""
        return max(versions)
  test_versions.py: |
    from versions import latest


    def test_latest():
        assert latest(["1.2.0", "1.3.1", "1.3.0"]) == "1.3.1"
hidden:
  test_hidden.py: |
    from versions import latest


    def test_every_part_is_a_number():
        assert latest(["1.9.0", "1.10.0"]) == "1.10.0"
        assert latest(["10.0", "9.12.3"]) == "10.0"
        assert latest(["2.0.9", "2.0.11", "2.0"]) == "2.0.11"
fix:
  versions.py: {old: "max(versions)", new: 'max(versions, key=lambda version: [int(n) for n in version.split(".")])'}
