"""What failed attempts add up to: the same failure again, progress, and the best of them."""

import pytest

from signoff_agent.journal.parts.attempt import steady
from support.repo import TESTS
from support.server import call, done, edit, fix, write


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("took 1.52s, over 100 ms", "took 12s, over 100 ms"),
        ("<Cart object at 0x7f3a2b1c9d00> is empty", "<Cart object at 0x7f99aa000e10> is empty"),
        ("no file '/tmp/pytest-of-a/pytest-1/x0/db'", "no file '/private/var/folders/q/T/pytest-of-a/pytest-7/x0/db'"),
        ("refused by 127.0.0.1:50412 at 2026-01-02 10:00:01.5", "refused by 127.0.0.1:41000 at 2026-01-03 11:20:00.25"),
        ("<MagicMock id='140231'> != 1\nthe rest", "<MagicMock id='139001'> != 1"),
    ],
)
def test_a_signature_ignores_timings_addresses_and_temporary_paths(one, other):
    assert steady(one) == steady(other)


def test_but_not_values():
    assert len({steady(f"assert {value} == 5") for value in ("6", "-1", "0x1f", "0x2f", "1.5", "2.5")}) == 6


@pytest.mark.thorough
def test_the_same_failure_asks_for_the_cause_and_then_ends_stuck(repo, model):
    repo.commit({"test_calc.py": TESTS.replace("== 5", "== 5, object()")})
    model.says(*([write(f"{n}.md", "."), done(f"Idea {n}.")] for n in range(9)))
    result = repo.run("--attempts", "9")
    assert (result.code, len({attempt["signature"] for attempt in result["attempts"]}), len(model.requests)) == (
        5,
        1,
        3,
    )
    assert ["underlying cause" in model.heard(n) for n in (1, 2)] == [False, True]
    assert "Attempt 1: Idea 0. (changed 0.md) → test_calc.py::test_add" in model.requests[2]["messages"][-1]["content"]


@pytest.mark.thorough
def test_patches_a_b_a_b_are_stuck_after_one_change_of_approach(repo, model):
    swings = [("a - b", "a * b"), *[("a * b", "a ** b"), ("a ** b", "a * b")] * 4]
    model.says(*([edit(*pair), done(str(n))] for n, pair in enumerate(swings)))
    result = repo.run("--attempts", "9")
    assert (result["status"], len(result["attempts"]), model.heard().count("underlying cause")) == ("stuck", 4, 1)


@pytest.fixture
def three(repo):
    tests = "".join(f"\n\ndef test_{name}():\n    assert parts.{name}(2) == 4\n" for name in "xyz")
    source = "".join(f"def {name}({name}):\n    return {name} + 1\n\n\n" for name in "xyz")
    return repo.commit(
        {"calc.py": None, "test_calc.py": None, "parts.py": source, "test_parts.py": f"import parts\n{tests}"}
    )


def mend(name):
    return edit(f"{name} + 1", f"{name} * {name}", "parts.py")


@pytest.mark.thorough
def test_fewer_failures_are_progress_and_earn_another_chance(three, model):
    model.says([mend("x"), done("1")], done("2"), [mend("y"), done("3")], done("4"), [mend("z"), done("5")])
    assert three.run("--attempts", "9", "--accept").code == 0


@pytest.mark.thorough
def test_the_best_attempt_is_offered_and_the_run_goes_on_from_it(three, model):
    worse = edit("def x(", "import gone\n\n\ndef x(", "parts.py")
    model.says([mend("x"), done()], [worse, done()])
    result = three.run("--attempts", "2", "--accept")
    assert (result.code, result["tree"], result["verdict"]) == (4, result["attempts"][0]["tree"], "failed")
    assert ("On offer is attempt 1" in result["reason"], "gone" in result["pending"]["diff"]) == (True, False)
    model.says([mend("y"), mend("z"), done()])
    assert three.signoff("resume", result["run"]).code == 0
    assert "back at your best attempt" in model.heard()


@pytest.mark.thorough
def test_unfinished_work_is_set_aside_at_a_stop_and_comes_back(three, model):
    model.says([mend("x"), done()], mend("y"))
    result = three.run("--max-model-calls", "2", "--accept")
    assert (result.code, "y * y" in result["diff"]) == (6, False)
    model.says([mend("z"), done()])
    assert three.signoff("resume", result["run"], "--max-model-calls", "3").code == 0


@pytest.mark.thorough
def test_a_return_to_a_verified_patch_is_what_a_stop_offers(repo, model):
    model.says([fix(), done()], [edit("a + b", "a * b"), done()])
    paused = repo.run("--attempts", "2")
    result = repo.signoff("resume", paused["run"], "--hint", "tidy it", "--json")
    assert (result.code, result["verdict"]) == (4, "verified")
    assert repo.approve(result)["status"] == "verified_success"


@pytest.mark.thorough
def test_a_question_offers_the_best_attempt_too(three, model):
    model.says(
        [mend("x"), done()], [edit("def x(", "import gone\n\n\ndef x(", "parts.py"), call("ask_human", question="?")]
    )
    result = three.run()
    assert (result.code, result["tree"]) == (4, result["attempts"][0]["tree"])


@pytest.mark.thorough
def test_work_that_was_set_aside_comes_back_after_a_conflict(three, model):
    model.says([mend("x"), done()], mend("y"))
    stopped = three.run("--max-model-calls", "2")
    three.write({"parts.py": "rewritten = True\n"})
    assert "conflicts" in three.approve(stopped, "--unverified", "--reason", "good enough")["reason"]
    model.says([mend("z"), done()])
    result = three.signoff("resume", stopped["run"], "--max-model-calls", "3", "--json")
    assert (result["status"], result["verdict"]) == ("awaiting_approval", "verified")


@pytest.mark.thorough
def test_a_verdict_never_goes_to_an_attempt_that_the_gate_did_not_finish(repo, model):
    model.says([fix(), done()], [edit("return a + b", "while True:\n        pass"), done()])
    paused = repo.run()
    minutes = f"{(paused['usage']['seconds'] * 2 + 8) / 60:.3f}"  # enough to reach the gate, which then hangs
    late = repo.signoff("resume", paused["run"], "--hint", "tidy it", "--max-runtime-minutes", minutes, "--json")
    assert (late.code, [attempt["verdict"] for attempt in late["attempts"]]) == (6, ["verified", None])
    model.says(call("ask_human", question="?"))
    flags = ("--rewind", "1", "--max-runtime-minutes", "30", "--json")
    result = repo.signoff("resume", paused["run"], *flags)
    assert [attempt["verdict"] for attempt in result["attempts"]] == ["verified", None]
    assert result["tree"] == paused["tree"]
