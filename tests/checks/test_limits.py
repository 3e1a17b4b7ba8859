"""Input past its limit gets a quick refusal that names the limit, with little memory and time to do it in."""

import resource
import subprocess

import pytest

from signoff_checks.limits import MB, REPLY, REPORT, WHOLE_FILE
from support.repo import FIXED, SIGNOFF
from support.server import Says, call, edit, write

pytestmark = pytest.mark.thorough
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} {{x: *a{n}, y: *a{n}}}\n" for n in range(60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
LAUGHS = f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><testsuite name="&e40;"/>'


def capped(repo, *args):
    """What the command says as it refuses, with 1 GB of memory and 20 seconds of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * MB, 1024 * MB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = subprocess.run([SIGNOFF, *map(str, args)], cwd=repo.root, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def huge(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(4096 * MB)
    yield tmp_path / "huge"
    (tmp_path / "huge").unlink()


@pytest.mark.parametrize("flag", ["--task-file", "--contract", "--from-log"])
def test_a_huge_file_is_not_read(repo, model, huge, flag):
    assert "over the limit of" in capped(repo, "run", flag, huge)


def test_nor_is_a_huge_config_file_export_or_edit(repo, model, huge, monkeypatch):
    assert "the limit is 256" in capped(repo, "import", huge)
    model.says(write("uv.lock", "x"))
    assert "over the limit of 20 MB" in capped(repo, "approve", *repo.run().request, "--edited", huge)
    monkeypatch.setenv("SIGNOFF_CONFIG", str(huge))
    assert "over the limit of 200 kB" in capped(repo, "run")


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        (ALIASES, "aliases expand"),
        (MERGES, "aliases expand"),
        ("checks: &c {a: *c}", "aliases expand"),
        ("task: " + "[" * 5000, "nested too deeply"),
        ("# note\n" * 30_000, "over the limit of 200 kB"),
    ],
    ids=["aliases", "merges", "loop", "depth", "size"],
)
def test_a_contract_that_would_not_end(repo, contract, words):
    assert words in capped(repo.commit({"signoff.yaml": contract}), "verify")


def test_xml_entities_are_not_expanded(repo, model):
    repo.commit({"laughs.txt": LAUGHS, "signoff.yaml": "checks: {js: {run: cp laughs.txt r.xml, junit: r.xml}}"})
    assert "not readable JUnit" in capped(repo, "run", "--from-log", "laughs.txt")
    assert "not readable JUnit" in capped(repo, "verify")


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("{run: 'yes'}", "its output is over the limit of 512 MB"),
        (f"{{run: truncate -s {REPORT.most + 1} r.xml, junit: r.xml}}", "its report is over the limit of 64 MB"),
    ],
    ids=["output", "report"],
)
def test_a_check_that_says_too_much(repo, tmp_path, check, words):
    assert words in capped(repo.commit({"signoff.yaml": f"checks: {{loud: {check}}}"}), "verify")
    for log in tmp_path.glob("home/repositories/*/logs/*.log"):
        log.unlink()


def test_the_model_is_told_that_a_file_is_too_large(repo, model):
    repo.commit({"data.txt": "row\n" * (WHOLE_FILE.most // 4 + 1)})
    asks = [call("read_file", path="data.txt"), edit("row", "line", "data.txt"), write("data.txt", "x")]
    model.says(asks, call("ask_human", question="?"))
    assert repo.run()["diff"] == ""
    assert ["data.txt is over the limit of 10 MB" in result for result in model.results()] == [True] * 3


@pytest.mark.parametrize("as_one_body", [False, True])
def test_a_runaway_reply_is_a_resumable_error_and_writes_nothing(repo, model, as_one_body):
    model.says(Says([write("calc.py", FIXED + "#" * REPLY.most)], as_one_body=as_one_body))
    result = repo.run()
    assert (result["status"], result["diff"]) == ("error", "")
    assert "reply is over the limit of 2 MB" in result["reason"]
