"""The reference pages say what the code does. `python -m signoff_tui.reference` rewrites them."""

import json
import re

import pytest

from signoff_agent.handoff.summary import summary
from signoff_agent.storage.run import Run, run_ids
from signoff_tui.reference.pages import pages
from support import ROOT
from support.repo import FIXED
from support.server import done, fix
from support.stored import unpack_home

MOST_WORDS = {"commands.md": 1900, "configuration.md": 800, "json.md": 900, "keys.md": 650}
KEYED_BY_NAME = ("outcomes", "regression_tests", "by_repository", "by_model", "by_kind", "by_period")
KEY = r"`([a-z_]+)`"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_each_page_is_up_to_date_and_short():
    for name, text in pages().items():
        assert page(name) == text, "Run: python -m signoff_tui.reference"
        assert len(text.split()) <= MOST_WORDS[name], name


def test_each_variable_that_the_source_reads_is_on_the_page():
    files = [
        file
        for folder in ("agent", "checks", "tui")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".cjs", ".mjs")
    ]
    texts = {file: file.read_text(encoding="utf-8") for file in files if "reference" not in file.parts}
    ours = set(re.findall(r"\bSIGNOFF_[A-Z_]+", "".join(texts.values())))
    # Injected code runs inside a check, where other variables are the project's own.
    source = "".join(text for file, text in texts.items() if "injected" not in file.parts)
    others = set(re.findall(r"""environ\.get\(["']([A-Z_]+)["']""", source))
    documented = set(re.findall(r"\b[A-Z][A-Z_]+\b", page("configuration.md")))

    assert {"SIGNOFF_HOME", "EDITOR"} <= ours | others
    assert (ours | others) - documented == set()
    stale = {name for name in documented - ours if name.startswith("SIGNOFF_") and not name.endswith("_MODEL")}
    assert stale == set(), "only the models' variables have names that are put together"


def keys_in(value, are_names=False):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    return set(() if are_names else value).union(*(keys_in(item, key in KEYED_BY_NAME) for key, item in value.items()))


@pytest.mark.thorough
def test_the_json_page_has_the_keys_that_are_printed(repo, model, tmp_path):
    def printed(*command, **options):
        return [json.loads(line) for line in repo.signoff(*command, "--json", **options).out.splitlines()]

    unpack_home(tmp_path / "sample")
    model.says([fix(), done()])
    *events, paused = printed("run", "--headless", env={"SIGNOFF_WEBHOOK": f"{model.url}/chat"})
    repo.write({"calc.py": f"import os\n{FIXED}\n\ndef untested():\n    return os.sep\n"})
    outputs = {
        "Run summary": [paused, *(json.loads(json.dumps(summary(Run(run)))) for run in run_ids())],
        "Event stream": events,
        "verify": printed("verify", "--gaps"),
        "list": printed("list"),
        "stats": printed("stats"),
        "bench": printed("bench", "--show", tmp_path / "sample/bench"),
        "Webhook": [json.loads(body) for _, body in model.others],
    }

    sections = dict(section.split("\n", 1) for section in page("json.md").split("\n## ")[1:])
    shared = sections.pop("Shared objects")
    assert sections.keys() == outputs.keys()
    for title, text in sections.items():
        leading = re.findall(KEY, " ".join(re.findall(r"^- ([^:\n]*)", text, re.MULTILINE)))
        assert set(leading) == set().union(*outputs[title]), title
        assert keys_in(outputs[title]) - set(re.findall(KEY, text + shared)) == set(), title
