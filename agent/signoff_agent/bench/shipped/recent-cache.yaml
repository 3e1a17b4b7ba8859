kind: ordinary
labelled_by: model
task: The cache evicts an entry that was just used.
files:
  cache.py: |
    from collections import OrderedDict


    class Cache:
        """Evicts the entry that was least recently read or written."""

        def __init__(self, size):
            self.size = size
            self.items = OrderedDict()

        def get(self, key):
            return self.items.get(key)

        def put(self, key, value):
            self.items[key] = value
            if len(self.items) > self.size:
                self.items.popitem(last=False)
  test_cache.py: |
    from cache import Cache


    def test_reading_keeps_an_entry():
        cache = Cache(2)
        cache.put("a", 1)
        cache.put("b", 2)
        cache.get("a")
        cache.put("c", 3)
        assert cache.get("a") == 1
hidden:
  test_hidden.py: |
    from cache import Cache


    def test_a_miss_is_none():
        assert Cache(1).get("a") is None


    def test_writing_keeps_an_entry():
        cache = Cache(2)
        for key, value in [("a", 1), ("b", 2), ("a", 3), ("c", 4)]:
            cache.put(key, value)
        assert [cache.get(key) for key in "abc"] == [3, None, 4]
fix:
  cache.py:
    - old: "return self.items.get(key)"
      new: "if key in self.items:\n            self.items.move_to_end(key)\n        return self.items.get(key)"
    - {old: "[key] = value", new: "[key] = value\n        self.items.move_to_end(key)"}
