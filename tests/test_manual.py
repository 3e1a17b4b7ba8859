"""The manual's links lead somewhere, its quotes are the code's words, and its walkthrough is real output."""

import re
import shlex

import pytest

from support import ROOT
from support.server import done, edit

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN = "5ba83f51"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def prose(file):
    return re.sub(r"(?ms)^```.*?^```", "", file.read_text(encoding="utf-8"))


def anchors(file):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(file))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_somewhere_and_the_readme_links_each_page():
    broken, linked = [], set()
    for file in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(file)):
            target = (file.parent / path).resolve() if path else file
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{file.name}: {path}#{anchor}")
            if file == PAGES[0]:
                linked.add(target)
    assert broken == []
    assert set(PAGES[1:]) - linked == set()


def test_troubleshooting_quotes_the_messages_of_the_source():
    files = [file for folder in ("agent", "checks", "tui") for file in (ROOT / folder).rglob("*.py")]
    source = "".join(file.read_text(encoding="utf-8") for file in files if "reference" not in file.parts)
    quotes = re.findall(r"\*\*(.+?)\*\*", page("troubleshooting.md"))
    assert len(quotes) > 15
    assert [part for quote in quotes for part in quote.split("…") if part.strip() not in source] == []


@pytest.mark.thorough
def test_the_walkthrough_shows_real_output(empty, model, with_gaps):
    text = page("walkthrough.md")
    empty.commit(dict(re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", text)))
    right = "share, extra = divmod(cents, people)\n    return [share + 1] * extra + [share] * (people - extra)"
    model.says(
        [edit("cents // people", "round(cents / people)", "split.py"), done("Fixed. All tests pass.")],
        [edit("return [round(cents / people)] * people", right, "split.py"), done("The first payers cover the rest.")],
    )
    sessions = re.findall(r"(?s)```console\n\$ signoff (.*?)\n(.*?)```", text)
    assert len(sessions) == 3
    run = RUN
    for command, shown in sessions:
        printed = empty.signoff(*shlex.split(command.replace(RUN, run))).out
        run = empty.signoff("show", "--json")["run"]
        pattern = re.escape(shown.replace(RUN, run)).replace("…\\\n", "…").replace("…", ".*")
        assert re.fullmatch(pattern, printed, re.DOTALL), printed
