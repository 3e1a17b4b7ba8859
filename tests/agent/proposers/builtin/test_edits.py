"""Edits land where they were meant, or are refused with what the model needs to try again."""

import pytest

from signoff_agent.proposers.builtin.tools.edit import replaced, with_real_quotes
from signoff_agent.proposers.builtin.tools.splice import spliced, view
from signoff_agent.proposers.builtin.tools.workspace import Refused
from support.server import call, done, edit, fix, write

CODE = "class A:\n    def f(self):\n        if self.x:\n            return 1\n        return 2\n"
NESTED = CODE.replace("            return 1\n", "            log()\n            return 3\n")


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"\xef\xbb\xbfa = 1\r\nb = 2\r\nc = 3", "b = 2\nc", "b = 4\nc", b"\xef\xbb\xbfa = 1\r\nb = 4\r\nc = 3"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\nc\r\n", "b", "B", b"a\r\nB\nc\r\n"),
        (b"# Shop\x99\nb = 2\n", "2", "3", b"# Shop\x99\nb = 3\n"),
        (b"b = 2  # Shop\x99\n", "2", "3", b"b = 3  # Shop\x99\n"),
        (b"a\x0cb\rc\nd\n", "d", "e", b"a\x0cb\rc\ne\n"),
        (
            b"if a:\n\tif b:\n\t\tc()\n",
            "    if b:\n        c()",
            "    if b:\n        d()",
            b"if a:\n\tif b:\n\t\td()\n",
        ),
        (b"a = 1  \n\nb = 2\n", "a = 1\nb = 2", "a = 1\nb = 3", b"a = 1\nb = 3\n"),
    ],
)
def test_untouched_bytes_stay_as_they_were(before, old, new, after):
    assert spliced(before, replaced(view(before), old, new)) == after


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    if self.x:\n        return 1", "    if self.x:\n        log()\n        return 3"),
        ("if self.x:\n    return 1\n", "if self.x:\n    log()\n    return 3\n"),
        ("if self.x:\n            return 1", "if self.x:\n            log()\n            return 3"),
        ("return 1", "log()\nreturn 3"),
        ("return 1", "log()\n            return 3"),
        ("return 1", "            log()\n            return 3"),
        ("        return 1", "        log()\n        return 3"),
    ],
)
def test_indentation_is_forgiven(old, new):
    assert replaced(CODE, old, new) == NESTED


@pytest.mark.parametrize(
    ("old", "words"),
    [
        ("return", "matches 2 places, at lines 4, 5"),
        (
            "    def f(self):\n        invented()\n        return 2",
            'lines 1-5">\nclass A:\n    def f(self):\n        if self.x:',
        ),
        ("    if self.x:\n    return 1", "indented differently"),
        ("", "`old` is empty"),
    ],
)
def test_a_doubtful_place_is_never_guessed(old, words):
    with pytest.raises(Refused) as refusal:
        replaced(CODE, old, "pass")
    assert words in str(refusal.value)


def test_swapped_quotes_are_forgiven_only_in_one_place():
    assert with_real_quotes('x = ord("a")', "ord('a')") == 'ord("a")'
    assert with_real_quotes('x = ord("a") + ord("a")', "ord('a')") == "ord('a')"


def test_slips_are_not_written_and_the_model_is_told_why(repo, model):
    long = "".join(f"v{n} = {n}\n" for n in range(300))
    repo.commit({"long.py": long, "unread.py": "a = 1\n", "tool.sh": b"\xef\xbb\xbfa\r\nb"})
    (repo.root / "tool.sh").chmod(0o755)
    slips = {
        "have not read it": write("unread.py", "b = 2\n"),
        "v9 = 9": call("read_file", path="long.py", end=10),
        "would replace real code": write("long.py", "v0 = 1\n# ... rest unchanged\n"),
        "would no longer parse": edit("a - b", "(a + b"),
        "Did you mean calc.py?": edit("a - b", "a + b", "src/calc.py"),
        "Did you mean `edit_file`?": call("edit", path="calc.py"),
        "new: Field required": call("edit_file", path="calc.py", old="a"),
        "steps.0.title: Field required": call("set_plan", steps=[{"name": "x"}]),
        "That is the test": edit("assert add(2, 3) == 5", "assert add(2, 3) == -1"),
        "cannot be used": write("half.txt", "\ud83d"),
        "a secret that you were not shown": write("key.txt", "[masked]"),
        "your edit did not apply": done(),
    }
    model.says(list(slips.values()), [fix(), edit("b", "c", "tool.sh"), done()])
    result = repo.run("--accept", "--attempts", "1")
    results = model.results()
    assert [words for words, text in zip(slips, results, strict=True) if words not in text] == []
    assert (result.code, repo.read("long.py"), repo.read("unread.py")) == (0, long, "a = 1\n")
    assert ((repo.root / "tool.sh").read_bytes(), (repo.root / "tool.sh").stat().st_mode & 0o777) == (
        b"\xef\xbb\xbfa\r\nc",
        0o755,
    )


LONG_LINE = f"TABLE = '{'x' * 6000}'\n"
MANY_LINES = "".join(f"v{n} = {n}\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "reading", "writing"),
    [
        (f"{LONG_LINE}a = 1\n", {}, write("data.py", f"{LONG_LINE[:2000]}[line cut]'\na = 2\n")),
        (f"{LONG_LINE}a = 1\n", {}, write("data.py", f"{LONG_LINE[:2000]}'\na = 2\n")),
        (f"{LONG_LINE}a = 1\n", {}, edit("a = 1", "a = 2  # [line cut]", "data.py")),
        (MANY_LINES, {"end": 20}, write("data.py", MANY_LINES.partition("v20")[0])),
    ],
    ids=["the mark", "what came before the mark", "the mark, in an edit", "the first page"],
)
def test_what_the_model_was_not_shown_it_cannot_overwrite(repo, model, content, reading, writing):
    repo.commit({"data.py": content})
    model.says(call("read_file", path="data.py", **reading), writing, [fix(), done()])
    assert repo.run("--accept").code == 0
    assert "shown" in model.results()[1]
    assert repo.read("data.py") == content


def test_a_file_that_was_read_in_pieces_and_edited_can_be_rewritten(repo, model):
    repo.commit({"data.py": f"{LONG_LINE}a = 1 + 1\n"})
    reads = [call("read_file", path="data.py"), call("read_file", path="data.py", start=1, end=1)]
    model.says(reads, edit("+ 1", "+ 2", "data.py"), write("data.py", "TABLE = ''\na = 4\n"), [fix(), done()])
    assert (repo.run("--accept").code, repo.read("data.py")) == (0, "TABLE = ''\na = 4\n")
