kind: multi-file
labelled_by: model
task: The delay between retries shrinks instead of doubling.
files:
  signoff.yaml: |
    rules:
      - {name: changelog, paths: [backoff.py], requires: [CHANGELOG.md]}
  CHANGELOG.md: |
    # Changes

    - Delays are capped at 60 seconds.
  backoff.py: |
    def delay(retry):
        """Seconds before retry 0, 1, 2...: one, then twice as many each time, up to 60."""
        return min(60, 2**-retry)
  test_backoff.py: |
    from backoff import delay


    def test_doubles():
        assert [delay(n) for n in range(3)] == [1, 2, 4]
hidden:
  test_hidden.py: |
    from backoff import delay


    def test_up_to_the_cap():
        assert [delay(n) for n in (3, 5, 6, 20)] == [8, 32, 60, 60]
fix:
  backoff.py: {old: "2**-retry", new: "2**retry"}
  CHANGELOG.md: {old: "60 seconds.\n", new: "60 seconds.\n- Delays double again.\n"}
