"""A task on a repository where something fails already."""

import pytest

from signoff_agent import runs
from signoff_agent.intake.task import DEFAULT_TASK, named_failures
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.settings import ModelFlags, choose_models
from support.journal import rested
from support.repo import TARGET
from support.screen import on_screen
from support.server import done, fix, write

OLD = "test_old.py::TestTax::test_rate[7]"
OLD_TEST = """
import pytest


class TestTax:
    @pytest.mark.parametrize("n", [7])
    def test_rate(self, n):
        assert not n
"""


@pytest.mark.parametrize(
    ("task", "named"),
    [
        ("add a discount to the calc module, and test it", []),
        ("see test_addition", []),
        ("test_add fails", [TARGET]),
        ("see tests/test_old.py:7", [OLD]),
        ("TestTax is wrong, and so is mypy", [OLD, "mypy"]),
        ("the tests are failing since Monday", [TARGET, OLD, "mypy"]),
        (DEFAULT_TASK, [TARGET, OLD, "mypy"]),
    ],
)
def test_the_failures_that_a_task_names(task, named):
    assert named_failures(task, [TARGET, OLD, "mypy"]) == named


@pytest.fixture
def asked(repo, model):
    repo.commit({"test_old.py": OLD_TEST})
    run = create_run(Order(repo.root, choose_models(ModelFlags()), "sums are wrong", is_attended=True))
    runs.wake(run)
    assert (rested(run).requests.pending.words, model.requests) == ((TARGET, OLD), [])
    return run


@pytest.mark.thorough
def test_the_person_chooses_before_the_model_is_called_and_its_offer_costs_no_attempt(asked, model):
    model.says("It subtracts. Shall I change that?", [fix(), done()])

    async def story(terminal):
        await terminal.sees("part of the task?", "Failing before any change", "assert not 7", "T choose some")
        await terminal.press("T")
        await terminal.sees("Which must pass?")
        await terminal.press("space", "enter")
        await terminal.sees("the model has a question")
        await terminal.types("yes")
        await terminal.sees("accept the result ─ verified", "1 pre-existing", "attempt 1/3")

    on_screen(asked.id, story, (80, 24))
    assert "assert not 7" not in model.heard(0)


@pytest.mark.thorough
def test_none_of_them_need_be_a_target(asked, repo, model):
    model.says([write("notes.md", "."), done()])
    assert "not one of the failures" in repo.signoff("approve", asked.id, "r1", "--target", "test_no").err
    result = repo.signoff("approve", asked.id, "r1", "--no-targets", "--json")
    assert (result["targets"], result["verdict"], "assert not 7" in model.heard()) == ([], "unproven", False)
