kind: ordinary
labelled_by: model
task: A new note starts with the tags of the note before it.
files:
  notes.py: |
    class Note:
        """A note owns its tags: tagging it changes no other list."""

        def __init__(self, text, tags=[]):
            self.text = text
            self.tags = tags

        def tag(self, name):
            self.tags.append(name)
  test_notes.py: |
    from notes import Note


    def test_notes_do_not_share_tags():
        Note("first").tag("work")
        assert Note("second").tags == []
hidden:
  test_hidden.py: |
    from notes import Note


    def test_the_callers_list_is_left_alone():
        defaults = ["inbox"]
        note = Note("first", defaults)
        note.tag("work")
        assert (note.tags, defaults) == (["inbox", "work"], ["inbox"])
fix:
  notes.py: [{old: "tags=[]", new: "tags=()"}, {old: "self.tags = tags", new: "self.tags = list(tags)"}]
