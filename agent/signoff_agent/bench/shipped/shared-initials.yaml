kind: refactor
labelled_by: model
task: >-
  `badge` and `signature` in names.py work out a person's initials in the same way. Move that into one function,
  `initials(name)`, which both call.
files:
  names.py: |
    def badge(name):
        letters = "".join(word[0].upper() for word in name.split() if word[0].isalpha())
        return f"[{letters}]"


    def signature(name, year):
        letters = "".join(word[0].upper() for word in name.split() if word[0].isalpha())
        return f"{letters}/{year % 100:02}"
  test_names.py: |
    from names import badge, signature


    def test_badge():
        assert badge("first second") == "[FS]"


    def test_signature():
        assert signature("first & second", 2005) == "FS/05"
hidden:
  test_hidden.py: |
    import names


    def test_the_results_are_the_same():
        assert (names.badge("a 2 b"), names.signature("", 1999), names.initials("x (y) z")) == ("[AB]", "/99", "XZ")


    def test_both_use_the_one_function(monkeypatch):
        monkeypatch.setattr(names, "initials", lambda name: "Q")
        assert (names.badge("a"), names.signature("a", 2001)) == ("[Q]", "Q/01")
fix:
  names.py: |
    def initials(name):
        return "".join(word[0].upper() for word in name.split() if word[0].isalpha())


    def badge(name):
        return f"[{initials(name)}]"


    def signature(name, year):
        return f"{initials(name)}/{year % 100:02}"
