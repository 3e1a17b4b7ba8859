"""The independent review: it can warn, or send the work back once, and nothing more."""

import json

import pytest

from support.repo import FIXED, TARGET
from support.server import Fails, Says, call, done, edit, fix, write

pytestmark = pytest.mark.thorough


def says(verdict, **finding):
    return f"Here it is:\n```json\n{json.dumps({'verdict': verdict, 'findings': [finding] if finding else []})}\n```"


def test_code_sums_the_evidence_up_with_no_review_model(repo, model):
    model.says([fix(), write("notes.md", "."), done()])
    review = repo.run()["review"]
    assert review["scope"] == "2 files, +2 -1; notes.md: new file"
    assert review["behaviour"] == f"{TARGET} now passes; nothing else broke"
    assert ("pytest 2 passed" in review["evidence"], len(model.requests)) == (True, 1)


def test_a_reviewer_with_a_fresh_context_sends_back_once_and_then_only_warns(repo, model):
    again = says("send_back", path="./calc.py", line="99", message="still unasked for")
    model.says(
        [fix(), write("notes.md", "."), done("Trust me.")], says("send_back", path="notes.md", message="unasked for")
    )
    model.says([call("delete_file", path="notes.md"), done()], Says([write("evil.py", "")], again))
    result = repo.run("add subtracts", "--review-model", "critic")
    assert [request["model"] for request in model.requests] == ["test-model", "critic"] * 2
    assert ("tools" in model.requests[1], "Trust me" in model.heard(1)) == (False, False)
    assert "   2 +    return a + b" in model.heard(1)
    assert "notes.md:1: unasked for" in model.heard(2)
    (finding,) = result["review"]["findings"]
    assert (finding["path"], finding["line"], result["warnings"]) == (
        "calc.py",
        2,
        ["review: calc.py:2: still unasked for"],
    )
    assert (result.code, result["verdict"], result["pending"]["paths"]) == (3, "verified", ["calc.py"])


def test_a_reviewer_never_turns_red_or_unproven_to_green(repo, model):
    model.says([edit("a - b", "a * b"), done()])
    assert (repo.run("--attempts", "1", "--accept", "--review-model", "critic").code, len(model.requests)) == (4, 1)
    repo.commit({"calc.py": FIXED})
    model.says([edit("a + b", "b + a"), done()], says("approve"))
    result = repo.run("--accept", "--review-model", "critic")
    assert (result.code, result["verdict"], result["review"]["model"]) == (3, "unproven", "critic")


@pytest.mark.parametrize("trouble", [Fails(401), "Looks fine to me."])
def test_a_reviewer_that_fails_is_a_warning(repo, model, trouble):
    model.says([fix(), done()], trouble)
    result = repo.run("--review-model", "critic")
    assert (result["pending"]["kind"], result["warnings"][0][:13]) == ("accept", "not reviewed:")
