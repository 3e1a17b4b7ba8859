"""Made home_1.tar.gz: all that one user of the first release has stored, with each run's repository.

It only works with that release's code, and as root, because one run meets a full disk:

    git archive 1665695 | tar -x -C OLD
    PYTHONPATH=OLD/agent:OLD/checks:OLD/tui:OLD/tests python tests/formats/make_home_1.py
"""

import os
import shutil
import signal
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path

from signoff_agent.runs import pairing
from signoff_agent.storage.folder import has_worker
from signoff_agent.storage.run import Run, run_ids
from support.bench import plays, task_file
from support.disk import filled, small_disk
from support.repo import BUGGY, FIXED, TESTS, Repo, finish, make_venv
from support.server import Fails, ModelServer, Waits, call, done, edit, fix, write

TOP = Path("/tmp/signoff-sample")
TOY = {"calc.py": BUGGY, "test_calc.py": TESTS}
OTHER = {"test_other.py": "def test_other():\n    assert 1 == 2\n"}
CACHES = {"layouts", "baselines", "bytecode", "environments", "checkout-index", "hooks", "__pycache__"}


def repo_for(name, files=TOY):
    return Repo(TOP / "work" / name).commit(files)


def paused_at_each_request(model):
    for kind, flags, turns, files in (
        ("plan", ["--approve-plan"], [call("set_plan", steps=["Mend the sum"])], {}),
        ("write", [], [[fix(), write("migrations/1.sql", "SELECT 1;\n")]], {}),
        ("command", [], [call("run_command", argv=["touch", "made.txt"])], {}),
        ("grant", [], [], {"signoff.yaml": "grants: [env:REGION]\n"}),
        ("accept", [], [[fix(), done()]], {}),
        ("escalation", ["--attempts", "1"], [[edit("a - b", "a * b"), done()]], {}),
        ("step", ["--step"], [], {}),
    ):
        model.says(*turns)
        assert repo_for(kind, TOY | files).run(kind, *flags)["pending"]["kind"] == kind


def with_a_plan_and_three_models(model):
    repo = repo_for("planned", TOY | {f"big{n}.txt": f"filler {n}\n" * 2000 for n in range(2)})
    steps = [{"title": "Look", "proof": ["test_calc.py::test_zero"]}, {"title": "Think"}, {"title": "Mend"}]
    model.says("ALLOW", call("set_plan", steps=steps), "I have looked.", done(), *[call("list_files")] * 3)
    model.says([call("read_file", path=f"big{n}.txt") for n in range(2)])
    model.says(Fails(400, "This model's maximum context length is 4096 tokens."), [fix(), done()], '{"verdict": "ok"}')
    run = repo.run("add subtracts", "--screening-model", "guard", "--review-model", "critic", "--accept")
    assert repo.signoff("undo", run["run"]).code == 0


def with_a_person(model):
    repo = repo_for("paired", TOY | OTHER)
    model.says(Fails(500), write("migrations/1.sql", "SELECT 1;\n"), write(".github/ci.yml", "on: push\n"))
    model.says(call("run_command", argv=["true"]), call("ask_human", question="Plus or minus?"))
    paused = repo.run("add subtracts")
    run = Run(paused["run"])
    (TOP / "edited.sql").write_text("SELECT 2;\n")
    paused = repo.reject(repo.approve(paused, "--edited", TOP / "edited.sql"), "Leave CI alone.")
    repo.approve(paused, "--always")
    pairing.set_mode(run, asks_writes=False)
    model.says([fix(), done()], call("ask_human", question="And the other test?"))
    repo.signoff("resume", run.id, "--json", "--hint", "Plus.")
    model.says(done())
    pairing.waive_target(run, "test_other.py::test_other", "It is someone else's.")
    paused = repo.signoff("resume", run.id, "--json")
    assert repo.write({"notes.txt": "Mine.\n"}).approve(paused)["status"] == "verified_success"


def with_a_question(model):
    model.says([fix(), done()], waits := Waits("Because of the sign."))
    run = Run(repo_for("questioned").run()["run"])
    pairing.steer(run, "Why did you do that?")
    assert waits.arrived.wait(120)
    waits.release.set()
    while not Run(run.id).state.notes[-1].answer or has_worker(run.folder):
        time.sleep(0.1)


def from_a_log_and_on_another_machine(model):
    repo = repo_for("red-build", TOY | {"calc.py": FIXED}).commit({"calc.py": BUGGY})
    (TOP / "ci.log").write_text("FAILED test_calc.py::test_add - assert -1 == 5\n")
    paused = repo.run("--from-log", TOP / "ci.log", "--last-good", "HEAD~1")
    repo.signoff("export", paused["run"], "-o", TOP / "run.signoff")
    clone = Repo(TOP / "work/imported")
    clone.git("pull", "-q", str(repo.root))
    imported = clone.signoff("import", TOP / "run.signoff")
    assert imported.code == 0, imported.err
    repo.run("revert", "--last-good", "HEAD~1")


def with_a_reproduction_and_a_memory(model):
    repo = repo_for("remembered", {"calc.py": BUGGY, "test_calc.py": TESTS.replace("2, 3) == 5", "0, 0) == 0")})
    test = write("test_sum.py", "from calc import add\n\n\ndef test_sum():\n    assert add(2, 3) == 5\n")
    model.says([test, call("run_checks")], [fix(), done()])
    assert repo.run("add subtracts", "--accept").code == 0
    model.says(waits := Waits())
    process = repo.commit({"calc.py": BUGGY}).start("run", "add subtracts", "--json")
    assert waits.arrived.wait(120)
    process.send_signal(signal.SIGINT)
    finish(process)


def with_a_rewind_and_a_full_disk(model):
    with small_disk(TOP / "work/full-disk") as disk:
        repo = Repo(disk / "repo").commit(TOY)
        model.says([edit("a - b", "a * b"), done()], [edit("a * b", "a / b"), done()])
        run = repo.run("--attempts", "2")["run"]
        model.says([edit("a * b", "a + b"), done()])
        paused = repo.signoff("resume", run, "--json", "--rewind", "1")
        with filled(disk):
            assert repo.approve(paused)["status"] == "error"
        shutil.copytree(repo.root, TOP / "kept")
    (TOP / "kept").rename(repo.root)


def bench(model):
    task_file(TOP / "tasks", "add")
    plays(model, {"<add>": [[edit("a - b", "a * b"), done()], [edit("a * b", "a + b"), done()]]})
    assert repo_for("bench").signoff("bench", "--tasks", TOP / "tasks", "--out", TOP / "bench").code == 0


def pack(file):
    def without_caches(item):
        item.uid, item.gid, item.uname, item.gname = 0, 0, "", ""
        return None if CACHES & set(Path(item.name).parts) or item.name == "home/index" else item

    for database in TOP.glob("home/runs/*/*.sqlite"):
        with closing(sqlite3.connect(database)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with tarfile.open(file, "w:gz") as archive:
        for name in ("home", "work", "tasks", "bench"):
            archive.add(TOP / name, name, filter=without_caches)


def main():
    make_venv(TOP / "python")
    model = ModelServer()
    os.environ.update(SIGNOFF_HOME=f"{TOP}/home", SIGNOFF_CONFIG=f"{TOP}/config.toml", LOGNAME="user", USER="user")
    os.environ.update(SIGNOFF_PYTHON=f"{TOP}/python/bin/python", OPENAI_BASE_URL=model.url, SIGNOFF_MODEL="test-model")
    for story in (
        *(paused_at_each_request, with_a_plan_and_three_models, with_a_person, from_a_log_and_on_another_machine),
        *(with_a_reproduction_and_a_memory, with_a_question, with_a_rewind_and_a_full_disk, bench),
    ):
        model.turns.clear()
        story(model)
        print(story.__name__, len(run_ids()), flush=True)
    pack(Path(__file__).with_name("home_1.tar.gz"))
    shutil.rmtree(TOP)


if __name__ == "__main__":
    main()
