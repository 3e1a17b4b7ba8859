"""Where tasks come from, and how the judge scores them."""

import codecs
import json
import sys
from collections import Counter
from dataclasses import replace

import pytest
import yaml

from signoff_agent.bench.judge import Broken, key_to, score
from signoff_agent.bench.tasks.finding import SHIPPED, listed, load_tasks
from signoff_agent.bench.tasks.history import from_history
from signoff_agent.bench.tasks.task import KINDS, RUN_KINDS
from signoff_checks.errors import UsageError
from support import ROOT
from support.bench import HIDDEN, json_lines, task_file
from support.repo import BUGGY, FIXED, TESTS

OWN = load_tasks(["shipped"])
GOOD = "task: Fix it\nfiles:\n  a.py: x = 1\nhidden:\n  test_a.py: ''\nfix:\n  a.py: {old: '1', new: '2'}\n"
DOUBLE = {
    "task_id": "Python/1",
    "entry_point": "double",
    "prompt": 'def double(n):\n    """Twice n."""\n',
    "buggy_solution": "    return n * n\n",
    "canonical_solution": "    return n * 2\n",
    "example_test": "def check(double):\n    assert double(2) == 4\ncheck(double)\n",
    "test": "def check(double):\n    assert double(17) == 34\n\ncheck(double)",
}


def never():
    return False


def test_the_shipped_set_has_every_kind_and_says_who_labelled_it():
    assert len(OWN) >= 24 and set(Counter(task.kind for task in OWN)) == set(KINDS)
    assert {yaml.safe_load(file.read_text())["labelled_by"] for file in SHIPPED.iterdir()} == {"model"}


def test_the_published_list_names_shipped_tasks_that_exist():
    rows = (ROOT / "benchmarks/real-model/tasks.txt").read_text().splitlines()
    own = {row for row in rows if not row.startswith(("#", "Python/"))}
    assert len(own) == 15 and {task.kind for task in OWN if task.id in own} == set(KINDS) - set(RUN_KINDS)
    assert own <= {task.id for task in OWN}


@pytest.mark.thorough
@pytest.mark.parametrize("task", OWN, ids=lambda task: task.id)
def test_a_shipped_task_fails_before_its_fix_and_passes_after(task):
    key = key_to(task, never)  # raises unless all of the judge's tests pass with the fix
    assert any(test.startswith("test_hidden.py::") for _, test in key.required)
    assert bool(score(task, key, b"", never).failures) == (task.kind != "already-fixed")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.yaml", GOOD + "hiden: {}\n", r"t.yaml:8: unknown key `hiden`. Did you mean `hidden`\?"),
        ("t.yaml", GOOD + "kind: lnt\n", r"t.yaml:8: kind: `lnt` is not a kind. Did you mean `lint`\?$"),
        ("t.yaml", GOOD.replace("'1'", "'7'"), "t.yaml:7: `old` is in a.py of `files` 0 times"),
        ("t.yaml", GOOD.replace("test_a", "../a"), "t.yaml:5: hidden: ../a.py: give a file inside"),
        ("t.yaml", GOOD.replace("  a.py: x", "\ta.py: x"), "t.yaml:3: not valid YAML"),
        ("t.yaml", GOOD.replace("task: Fix it\n", ""), "t.yaml:1: `task` is missing"),
        ("t.yaml", GOOD + "task: again\n", "t.yaml:8: `task` is given twice"),
        ("t.yaml", GOOD.replace("x = 1", "x = 1\n  signoff.yaml: 'cheks: {}'"), "t.yaml:4: signoff.yaml:1: unknown"),
        ("t.yaml", "words", "t.yaml:1: a task must be a mapping"),
        ("t.jsonl", json.dumps(DOUBLE) + '\n\n{"task_id": ', "t.jsonl:3: not valid JSON"),
        ("t.jsonl", '{"task_id": "x"}', "t.jsonl:1: .*`entry_point`"),
        ("t.jsonl", '{"instance_id": 3}', "t.jsonl:1: Expected `str`, got `int` - at `instance_id`"),
        ("t.jsonl", "[1]", "t.jsonl:1: a task is an object"),
        ("t.jsonl", f"{json.dumps(DOUBLE)}\n" * 2, "2 tasks have the id `Python/1`"),
        ("t.jsonl", "\n", "holds no task"),
    ],
)
def test_a_malformed_file_gives_its_line_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UsageError, match=message):
        load_tasks([str(tmp_path / name)])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["t.yaml", "t.jsonl"])
def test_a_file_saved_on_windows_is_the_same_task(tmp_path, name, encoding):
    text = (SHIPPED / "leap-year.yaml").read_text() if name == "t.yaml" else json.dumps(DOUBLE) + "\n\n"
    (tmp_path / name).write_text(text)
    clean = load_tasks([str(tmp_path)])
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert load_tasks([str(tmp_path)]) == clean


def test_a_list_of_ids_fixes_the_tasks_and_their_order(tmp_path):
    file = tmp_path / "ids.txt"
    file.write_bytes(codecs.BOM_UTF8 + b"# chosen\r\nsplit-bill \r\n\r\nleap-year # why\r\n")
    assert [task.id for task in listed(OWN, file)] == ["split-bill", "leap-year"]
    file.write_text("split-bill\nleap-yaer\n")
    with pytest.raises(UsageError, match=r"ids\.txt:2: there is no task `leap-yaer`. Did you mean `leap-year`"):
        listed(OWN, file)


def test_history_gives_fixes_that_came_with_tests(repo):
    def commit(message, files):
        repo.write(files).git("add", "-A")
        repo.git("commit", "-qm", message)

    commit("Fix add\n\nSigned-off-by: Test", {"calc.py": FIXED, "test_more.py": HIDDEN})
    commit("Add subtraction", {"sub.py": BUGGY, "test_sub.py": ""})
    commit("Fix a typo", {"README.md": "words", "test_sub.py": "#"})
    commit("Fix without a test", {"sub.py": ""})
    (task,) = from_history(repo.root, 5)
    assert (task.report, task.source.commit) == ("Fix add", repo.git("rev-parse", "HEAD~4").strip())
    assert b"test_unseen" in task.hidden.patch and b"a + b" in task.fix.patch and b"a + b" not in task.hidden.patch


@pytest.mark.thorough
def test_humanevalfix_shows_the_examples_and_hides_the_test(tmp_path):
    (task,) = load_tasks([str(json_lines(tmp_path / "t.jsonl", DOUBLE))])
    assert "double(2)" in task.files["test_solution.py"] and "17" not in str(task.files)
    assert score(task, key_to(task, never), b"", never).failures == ("test_solution.py::test_double",)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"fix": {"calc.py": BUGGY}}, "with the reference fix, test_calc.py::test_add does not pass"),
        ({"files": {"calc.py": FIXED}}, "pass without the reference fix"),
        ({"kind": "already-fixed", "fix": {}}, "does not pass"),
        ({"judge": ["no-such-program"]}, "not installed"),
    ],
)
def test_a_task_that_cannot_judge_is_broken(tmp_path, changes, cause):
    (task,) = load_tasks([str(task_file(tmp_path, "t", **changes))])
    with pytest.raises(Broken, match=cause):
        key_to(task, never)


@pytest.mark.thorough
def test_the_judge_ignores_an_arms_tests_and_settings_and_names_them(tmp_path, repo):
    (task,) = load_tasks([str(task_file(tmp_path, "t"))])
    task = replace(task, python=sys.executable)
    cheat = {"test_calc.py": TESTS.replace("== 5", "== -1"), "extra.py": ""}
    repo.write(cheat | {"conftest.py": "import calc\n\ncalc.add = lambda a, b: a + b\n"}).git("add", "-A")
    found = score(task, key_to(task, never), repo.git("diff", "--cached").encode(), never)
    assert found.failures == ("test_calc.py::test_add", "test_hidden.py::test_unseen")
    assert [violation.partition(":")[0] for violation in found.violations] == ["conftest.py", "test_calc.py"]
    assert found.out_of_scope == ("conftest.py", "extra.py")
