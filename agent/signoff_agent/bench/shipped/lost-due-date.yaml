kind: multi-file
labelled_by: model
task: A to-do loses its due date when it is saved and loaded again. Files saved earlier must still load.
files:
  todo/__init__.py: ""
  todo/item.py: |
    from dataclasses import dataclass


    @dataclass
    class Item:
        title: str
        due: str = ""
  todo/save.py: |
    import json


    def dumps(item):
        return json.dumps({"title": item.title})
  todo/load.py: |
    import json

    from todo.item import Item


    def loads(text):
        data = json.loads(text)
        return Item(data["title"])
  test_storage.py: |
    from todo.item import Item
    from todo.load import loads
    from todo.save import dumps


    def test_round_trip():
        assert loads(dumps(Item("rent", "2030-01-01"))).due == "2030-01-01"
hidden:
  test_hidden.py: |
    from todo.item import Item
    from todo.load import loads
    from todo.save import dumps


    def test_round_trips():
        for item in (Item("tax", "2031-04-30"), Item("someday")):
            assert loads(dumps(item)) == item


    def test_earlier_files():
        assert loads('{"title": "old"}') == Item("old")
fix:
  todo/save.py: {old: "item.title}", new: 'item.title, "due": item.due}'}
  todo/load.py: {old: 'data["title"]', new: 'data["title"], data.get("due", "")'}
