kind: no-failing-test
labelled_by: model
task: parse in settings.py crashes on a line such as `url=https://example.com/?a=b`.
files:
  settings.py: |
    def parse(text):
        """Lines of name=value. Blank lines are skipped."""
        found = {}
        for line in text.splitlines():
            if line.strip():
                name, value = line.split("=")
                found[name.strip()] = value.strip()
        return found
  test_settings.py: |
    from settings import parse


    def test_two_settings():
        assert parse("a=1\n\nb = 2") == {"a": "1", "b": "2"}
hidden:
  test_hidden.py: |
    from settings import parse


    def test_the_value_is_kept_whole():
        assert parse("url=https://example.com/?a=b\npad=YQ==") == {"url": "https://example.com/?a=b", "pad": "YQ=="}
fix:
  settings.py: {old: 'split("=")', new: 'split("=", 1)'}
