"""The help's examples are real commands, and a verb needs no id for the latest run."""

import re
import shlex
from importlib.metadata import version
from typing import get_args

import pytest

from signoff_agent.approval.roles import ENVIRONMENTS
from signoff_agent.journal.profile import Effort
from signoff_tui.cli.flags import JOBS, commands_of, parser
from signoff_tui.cli.flags.common import EFFORTS
from signoff_tui.cli.flags.examples import EXAMPLES
from support.repo import BUGGY, TESTS, Repo
from support.server import call, done, fix


@pytest.mark.parametrize("verb", EXAMPLES)
def test_every_example_is_accepted(verb):
    for example in EXAMPLES[verb]:
        words = shlex.split(example.partition(" | ")[0].partition(" > ")[0], comments=True)
        assert parser().parse_args([verb, *words]).verb == verb


def test_the_help_lists_each_verb_under_one_job(empty):
    listed = re.findall(r"^  (?!signoff)(\w+)  +\w", empty.signoff("--help").out, re.MULTILINE)
    assert listed == [verb for verbs in JOBS.values() for verb in verbs]
    assert sorted(listed) == sorted(commands_of(parser()))


def test_the_flag_takes_each_environment_that_roles_know():
    assert tuple(parser().parse_args(["run", "--env", name]).env for name in ENVIRONMENTS) == ENVIRONMENTS


def test_the_version_is_printed(empty):
    assert empty.signoff("--version").out == f"signoff {version('signoff')}\n"


@pytest.mark.thorough
def test_with_no_id_a_verb_means_the_latest_run_of_this_repository(repo, model, tmp_path):
    other = Repo(tmp_path / "other").commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    assert "This repository has no run yet" in repo.signoff("show").err
    model.says(call("ask_human", question="?"), [fix(), done()], call("ask_human", question="?"))
    repo.run()
    latest = repo.run("--accept")["run"]
    other.run()

    assert repo.signoff("show", "--json")["run"] == latest
    assert repo.signoff("undo", "--json").json == {"run": latest, "undone": ["calc.py"]}
    assert "Outside a repository, give the run's id" in repo.signoff("show", cwd="..").err
    assert repo.signoff("show", "").code == 2, "a script's empty variable must not choose a run"


def test_the_flag_offers_every_effort_that_a_profile_takes():
    assert get_args(Effort) == EFFORTS
