"""`signoff report` says who decided what, and outside text stays text in each of its forms."""

import getpass
import os
import re
import shutil
import subprocess
import time
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from signoff_agent import runs
from signoff_agent.handoff.shareable import shareable_brief
from signoff_agent.storage.run import Run
from signoff_tui.record.markdown import MOST_BYTES, markdown
from signoff_tui.record.page import page
from signoff_tui.record.wording import moment
from signoff_tui.screens.run import run_screen
from support.handoff import Forgery, escalated, sample, take
from support.screen import on_screen
from support.server import call, done, fix

HOSTILE = (
    "EVIL </pre></td><script>document.title='ran'</script> <img src=x.png> ``` ` [a](b.md) @team #1 | \x1b[2J\u202e"
    "\n```\n# EVIL heading\n/close EVIL\n````\n<b>EVIL</b>"
)


@pytest.fixture
def hostile(repo, tmp_path):
    """Such text in the task, the branch, the model's words, the gate's findings, the log and a decision."""
    forgery = Forgery()
    forgery.bodies("RunStarted")[0].update(task=HOSTILE, branch=HOSTILE)
    forgery.bodies("FinishClaimed")[0].update(summary=HOSTILE)
    forgery.bodies("PatchJudged")[-1]["judgement"]["findings"][0].update(message=HOSTILE, test=HOSTILE)
    forgery.bodies("PersonDecided")[0]["decision"].update(who=HOSTILE, why=HOSTILE, role=HOSTILE, digest=HOSTILE)
    forgery.bodies("CallRefused")[0].update(what=HOSTILE)
    forgery.bodies("RunStopped")[-1].update(reason=HOSTILE)
    forgery.members |= {name: HOSTILE.encode() for name in forgery.members if name.startswith("logs/")}
    return take(repo, forgery.write(tmp_path / "run.signoff"))


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def assert_is_inert(html):
    found = Elements(html)
    assert not found.tags & {"script", "img", "a", "link", "iframe"}
    assert not found.attributes & {"src", "href"}
    assert found.text.count("<script>document.title='ran'</script>") >= 8
    assert not re.search("[\x1b\u202e]|url\\(|@import", html)


def test_in_markdown_outside_text_is_only_ever_code(hostile):
    text = markdown(shareable_brief(hostile))
    tokens = [leaf for token in MarkdownIt().parse(text) for leaf in token.children or [token]]
    assert {token.type for token in tokens if "EVIL" in token.content} == {"fence", "code_inline"}
    assert_is_inert(MarkdownIt().render(text))


def test_the_page_loads_nothing_and_shows_outside_text_as_text(hostile):
    assert_is_inert(page(shareable_brief(hostile)))


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_runs_nothing_of_the_page(repo, hostile, tmp_path):
    assert repo.signoff("report", hostile.id, "-o", tmp_path / "run.html").code == 0
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/profile"]
    shown = subprocess.run(["chromium", *flags, "--dump-dom", tmp_path / "run.html"], capture_output=True, text=True)
    assert f"<title>Signoff {hostile.id}: Needs review</title>" in shown.stdout
    assert_is_inert(shown.stdout)


def test_json_keeps_the_text_exactly_and_the_terminal_shows_it_safely(repo, hostile):
    report = repo.signoff("report", hostile.id, "--json")
    assert (report["task"], report["decisions"][0]["why"]) == (HOSTILE, HOSTILE)
    assert not re.search("[\x1b\u202e]", report.out + repo.signoff("show", hostile.id).out)


def test_the_briefs_screen_shows_outside_text_as_text(hostile):
    async def story(terminal):
        await terminal.sees("1 Brief", "</pre></td><script>", "[a](b.md)", "␛[2J<U+202E>")
        assert not re.search("[\x1b\u202e]", terminal.text)

    on_screen(run_screen(hostile.id), story)


def test_markdown_fits_a_pull_request_however_large_the_run(repo):
    small = shareable_brief(sample(repo))
    large = replace(small, diff="+é\n" * 10**5, task="t" * 10**5, attempts=small.attempts * 500)
    text = markdown(replace(large, failures=small.failures * 200, refusals=small.refusals * 5000))
    assert len(text.encode()) <= MOST_BYTES
    assert all(words in text for words in ("characters cut", "more", "### Failing", "signoff reject"))


@pytest.mark.thorough
def test_each_decision_keeps_who_when_role_why_and_the_hash_of_what_was_shown(repo, model):
    Path(os.environ["SIGNOFF_CONFIG"]).write_text(f'[people]\n"{getpass.getuser()}" = "oncall"\n')
    stopped = escalated(repo, model, "--env", "staging")
    shown, before = Run(stopped["run"]).state.requests.pending.digest, time.time()
    assert repo.approve(stopped, "--unverified", "--reason", "the release is due").code == 9
    (made,) = repo.signoff("report", stopped["run"], "--json")["decisions"]
    facts = [getpass.getuser(), "oncall", "the release is due", shown, "approved unverified"]
    assert [made[key] for key in ("who", "role", "why", "digest", "answer")] == facts
    assert before <= made["at"] <= time.time()
    for words in (["report"], ["report", "--html"], ["show"]):
        text = repo.signoff(*words, stopped["run"]).out
        assert [fact for fact in (*facts, moment(made["at"])) if fact not in text] == []


def test_the_files_suffix_names_the_form_and_a_bad_place_is_refused(repo, tmp_path):
    run = sample(repo).id
    assert repo.signoff("report", run, "-o", tmp_path / "fix.PATCH").code == 0
    repo.git("apply", tmp_path / "fix.PATCH")
    assert "abs(a - b)" in repo.read("calc.py")
    refused = repo.signoff("report", run, "-o", tmp_path / "missing/report.md")
    assert (refused.code, "There is no folder" in refused.err) == (2, True)


@pytest.mark.thorough
@pytest.mark.parametrize("form", ["--markdown", "--html"])
def test_a_report_names_what_stays_red_and_what_the_person_said(repo, model, form):
    repo.commit({"test_old.py": "def test_old():\n    assert False\n"})
    model.says(call("ask_human", question="Which?"), [fix(), done()])
    paused = repo.run("--target", "test_calc.py")
    runs.steer(Run(paused["run"]), "leave the old test alone")
    repo.signoff("resume", "--headless")

    report = repo.signoff("report", form).out
    for words in ("1 failed, 2 passed (does not block)", "test_old.py::test_old", "leave the old test alone"):
        assert words in report
    assert "✗" not in report
