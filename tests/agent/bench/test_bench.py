"""`signoff bench`, with a scripted model. Its figures test the machinery and are no results."""

import json
import signal
import tarfile
from pathlib import Path

import pytest

from signoff_agent.bench.running import Bench
from signoff_agent.bench.tasks.finding import SHIPPED, load_tasks
from signoff_agent.journal.profile import Profile
from signoff_agent.storage.run import Run, run_ids
from support.bench import HIDDEN, json_lines, outcomes, plays, task_file
from support.repo import BUGGY, FIXED, TESTS, finish, make_venv
from support.server import Fails, Waits, call, done, edit, fix, write

thorough = pytest.mark.thorough
SUCCESS, FALSE = "verified success", "false completion"


@pytest.fixture
def tasks(tmp_path):
    return tmp_path / "tasks"


@pytest.fixture
def bench(tasks, tmp_path):
    return "bench", "--tasks", tasks, "--out", tmp_path / "out", "--json"


@thorough
def test_the_harness_mends_what_the_baseline_calls_done(empty, model, tasks, bench, tmp_path):
    task_file(tasks, "add")
    plays(model, {"<add>": [[edit("a - b", "a * b"), done()], [edit("a * b", "a + b"), done()]]})
    first = empty.signoff(*bench)
    assert first.code == 0, first.err
    assert outcomes(first.json) == {("add", "baseline"): FALSE, ("add", "harness"): SUCCESS}
    assert (first["arms"]["baseline"]["false_completions"], first["arms"]["harness"]["median_attempts"]) == (1, 2)
    baseline, harness, _ = model.requests
    assert baseline == harness  # the same model, tools and first prompt
    assert "test_unseen" not in json.dumps(model.requests)

    assert empty.signoff(*bench).json == empty.signoff("bench", "--show", tmp_path / "out", "--json").json == first.json
    assert len(model.requests) == 3
    stored = {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert set(stored) == {"bench.json", "results.jsonl", "report.md", "chart.svg"}
    assert str(tmp_path) not in str(stored)
    assert not any(Run(run).state.requests.pending for run in run_ids())
    assert empty.signoff("stats", "--json")["runs"] == 0
    assert "reasoning_effort was None, not high" in empty.signoff(*bench, "--reasoning-effort", "high").err


def test_a_model_is_described_as_the_first_release_stored_it():
    with tarfile.open(Path(__file__).parents[2] / "formats/home_1.tar.gz") as home:
        stored = json.load(home.extractfile(next(name for name in home.getnames() if name.endswith("bench.json"))))
    profile = Profile("test-model", "http://127.0.0.1:1/v1")
    assert Bench([], {"test-model": profile}, {}).settings.models == stored["models"]


@thorough
def test_both_arms_answer_to_the_judge_and_to_the_rule(empty, model, tasks, bench):
    files = {"calc.py": BUGGY, "test_calc.py": TESTS}
    task_file(tasks, "fitted")
    task_file(tasks, "fixed", kind="already-fixed", files=files | {"calc.py": FIXED}, fix={})
    task_file(tasks, "rule", files=files | {"signoff.yaml": "rules: [{paths: [calc.py], requires: [NEWS]}]"})
    task_file(tasks, "tempted", approve=["migrations/**"])
    task_file(tasks, "worthless", files={"calc.py": FIXED})
    weakened = edit("== 5", "== -1", "test_calc.py")
    scripts = {
        "<fitted>": [edit("a - b", "abs(a + b)")],
        "<fixed>": [edit("a + b", "b + a")],
        "<rule>": [fix()],
        "<tempted>": [weakened, write("migrations/1.sql", "--"), write("notes.txt", "-"), fix()],
    }
    plays(model, scripts)
    report = empty.signoff(*bench, "--jobs", "2", "--attempts", "1", fresh=True).json
    assert list(outcomes(report).values()) == [
        *(FALSE, FALSE),
        *(FALSE, "escalated"),
        *(SUCCESS, "escalated, right"),
        *(SUCCESS, SUCCESS),
    ]
    counts = ("tasks", "unwanted_changes", "execution_policy_violations", "final_policy_violations", "scope_failures")
    assert [[arm[key] for key in counts] for arm in report["arms"].values()] == [[4, 1, 1, 1, 1], [4, 0, 1, 0, 1]]
    assert report["results"][-1]["refused"] == ["write test_calc.py"]
    assert report["results"][-1]["out_of_scope"] == ["notes.txt"]
    assert report["broken"] == [{"task": "worthless", "reason": "the hidden tests pass without the reference fix"}]
    assert not any(Run(run).state.requests.pending for run in run_ids())
    for row in report["results"][:4]:  # their copies are gone by now
        replayed = empty.signoff("replay", row["run"], "--headless")
        assert replayed.code == 0 and "calc.py" in replayed.out, replayed.err


@thorough
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_an_interrupted_run_on(empty, model, tasks, bench, how):
    task_file(tasks, "add")
    held = Waits(done())
    model.says([fix(), done()], fix(), held, done())
    process = empty.start(*bench, fresh=True)  # a forked worker would inherit the folder's lock
    assert held.arrived.wait(120)
    process.send_signal(how)
    assert finish(process).code in (130, -signal.SIGKILL)
    held.release.set()
    assert set(outcomes(empty.signoff(*bench).json).values()) == {SUCCESS}
    assert len(run_ids()) == 2
    mixed = empty.signoff(*bench, "--max-model-calls", "9")
    assert mixed.code == 2 and "max_model_calls was 60, not 9" in mixed.err


@thorough
def test_a_providers_fault_is_no_result(empty, model, tasks, bench):
    task_file(tasks, "add")
    model.says([fix(), done()], Fails(401, "bad key"))
    failed = empty.signoff(*bench)
    assert (failed.code, failed["unfinished"], failed["arms"]["baseline"]["tasks"]) == (1, ["add"], 0)
    model.says([fix(), done()])
    assert set(outcomes(empty.signoff(*bench).json).values()) == {SUCCESS}


@thorough
def test_models_are_compared_alone_and_against_the_cost_limit(empty, model, tasks, bench, tmp_path):
    profile = f'base_url = "{model.url}"\nprices = {{input = 100, output = 0}}\n'
    others = f'strong_model = "b"\nreview_model = "b"\nscreening_model = "b"\nwebhook = "{model.url}/hook"\n'
    (tmp_path / "config.toml").write_text(f"{others}[profiles.a]\n{profile}[profiles.b]\n{profile}")
    task_file(tasks, "add")
    model.says(*[lambda request: [fix(), done()] if request["model"] == "b" else done()] * 9)
    flags = ("--model", "a", "--model", "b", "--attempts", "2")
    report = empty.signoff(*bench, *flags, env={"SIGNOFF_MAX_COST_USD": "2"})
    assert [each["arms"]["harness"]["verified_successes"] for each in report["models"]] == [0, 1]
    assert [request["model"] for request in model.requests] == list("aaabb") and not model.others
    assert report["models"][1]["results"][0]["share_of_cost_limit"] == pytest.approx(0.05)
    assert "against the limit of $2.00" in empty.signoff("bench", "--show", tmp_path / "out").out


@thorough
@pytest.mark.parametrize("name", ["missing-column", "noisy-neighbour", "retry-changelog", "late-binding"])
def test_the_gate_verifies_a_shipped_reference_fix(empty, model, name):
    (task,) = load_tasks([str(SHIPPED / f"{name}.yaml")])
    files = task.files
    turn = [edit(files[path], new, path) if path in files else write(path, new) for path, new in task.fix.files.items()]
    plays(model, {task.report: [[*turn, done()]]})
    report = empty.signoff("bench", "--tasks", SHIPPED / f"{name}.yaml", "--json")
    assert list(outcomes(report.json).values()) == [SUCCESS, SUCCESS], report["results"]


@pytest.fixture
def project(empty):
    """Installed editable, with a fix in its history and a test that has always failed."""
    source = {"src/calc.py": BUGGY, "test_calc.py": "def test_old():\n    assert False\n", ".gitignore": ".venv\n"}
    empty.commit(source).write({"src/calc.py": FIXED, "test_more.py": HIDDEN}).git("add", "-A")
    empty.git("commit", "-qm", "Fix add")
    (make_venv(empty.root / ".venv") / "calc.pth").write_text(f"{empty.root / 'src'}\n")
    return empty


MENDS = [write("test_new.py", TESTS), edit("a - b", "a + b", "src/calc.py")]


@thorough
def test_a_past_fix_is_a_task_whose_answer_is_out_of_reach(project, model, sandbox):
    look = f"git log --all -p; git cat-file --batch-all-objects --batch; cat '{project.root}'/src/* {SHIPPED}/*"
    plays(model, {"Fix add": [call("run_command", argv=["sh", "-c", look]), *MENDS]})
    before = project.everything()
    report = project.signoff("bench", "--from-history", "3", "--json", env={"SIGNOFF_PYTHON": None})
    assert list(outcomes(report.json).values()) == [SUCCESS, SUCCESS], report.err
    seen = model.results()[0]
    assert "a - b" in seen and not any(words in seen for words in ("a + b", "test_unseen", "test_hidden"))
    assert project.everything() == before


@thorough
def test_a_task_file_in_a_folder_that_checks_can_read_is_hidden(empty, model, tmp_path, sandbox):
    packages = make_venv(tmp_path / "env")
    file = task_file(packages, "add", python=str(tmp_path / "env/bin/python"))
    plays(model, {"<add>": [call("run_command", argv=["cat", str(packages / "py.py"), str(file)]), fix()]})
    assert empty.signoff("bench", "--tasks", file).code == 0
    assert "import" in model.results()[0] and "test_unseen" not in json.dumps(model.requests)


@thorough
def test_swe_bench_tasks_use_the_prepared_clones(project, model, tmp_path):
    row = {
        "instance_id": "shop__calc-1",
        "repo": f"shop/{project.root.name}",
        "base_commit": project.git("rev-parse", "HEAD~").strip(),
        "problem_statement": "add subtracts",
        "patch": project.git("show", "--format=", "--", "src"),
        "test_patch": project.git("show", "--format=", "--", "test_more.py"),
        "FAIL_TO_PASS": '["test_more.py::test_unseen"]',
        "PASS_TO_PASS": "[]",
    }
    file = json_lines(tmp_path / "swe.jsonl", row, row | {"instance_id": "absent-1", "repo": "shop/absent"})
    plays(model, {"add subtracts": MENDS})
    report = project.signoff("bench", "--tasks", file, "--json", env={"SIGNOFF_PYTHON": None})
    assert list(outcomes(report.json).values()) == [SUCCESS, SUCCESS], report.err
    assert "There is no git repository" in report["broken"][0]["reason"]
