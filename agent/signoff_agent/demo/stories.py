"""The demo's stories. Only the model's words and the captions are here: every verdict is the gate's own."""

from signoff_agent.demo.story import Line, Story, line
from signoff_agent.journal.events import RunStarted


def _look(path: str) -> Line:
    return line("I will look at the file as it is now.", "read_file", path=path)


def _write(text: str, path: str, content: str) -> Line:
    return line(text, "write_file", path=path, content=content)


def _claim(summary: str) -> Line:
    return line(summary, "finish", summary=summary)


_OPTIONAL = "tests/test_users.py::test_display_name_is_optional"
_BACKFILL = """-- Older accounts were saved with an empty name.
UPDATE users
SET display_name = substr(email, 1, instr(email, '@') - 1)
WHERE display_name = '';
"""
_USERS = """def create_user(db, body):
    email = body["email"]
    name = body.get("display_name") or email.split("@")[0]
    db.execute("INSERT INTO users (email, display_name) VALUES (?, ?)", (email, name))
    return {"email": email, "display_name": name}
"""
_DEFAULTED = (
    line("The name now has a default.", "finish", summary="A missing name defaults to the start of the address.")
    .told("A missing name now gets a default, and the model says it is done again. The gate checks it the same way.")
    .judged("verified", "The failing test passes and nothing else broke. Your files change only if you accept.")
)
REPAIR = Story(
    "repair",
    "The repair",
    "A wrong fix is caught, a migration waits for you, and the second attempt is verified.",
    "shop",
    "POST /users returns 500 when the optional display_name is missing",
    "create_user indexes display_name, which may be missing, and the column is NOT NULL. It needs a default.",
    "Signing up without a name crashes. Signoff first runs the tests, to learn which one a fix must make pass.",
    (
        line(
            "I will find the crash, then give the field a default.",
            "set_plan",
            steps=[{"title": "Find the cause of the 500"}, {"title": "Default display_name", "proof": [_OPTIONAL]}],
        ).told("One test fails, so that is the target. The model plans a fix, but cannot mark it as done itself."),
        line("The traceback points at create_user.", "read_file", path="app/users.py"),
        line("It indexes an optional field, which raises KeyError.", "finish", summary="Found the KeyError."),
        line(
            "The field is optional, so I read it with get().",
            "edit_file",
            path="app/users.py",
            old='body["display_name"]',
            new='body.get("display_name")',
        ).told("The model makes a one-line fix that looks right. It edits a private copy, so your files are safe."),
        _claim("Fixed. All tests pass.")
        .told("The model says that all tests pass, but it has not run any. So Signoff's gate runs them.")
        .judged(
            "failed",
            "The model said that all tests pass. The gate ran them, and sign-up still returns 500. "
            "The failure goes back to the model.",
        ),
        line("I was wrong: the column is NOT NULL.", "read_file", path="migrations/0001_users.sql").told(
            "With the real failure to read, the model finds the cause: the database refuses a missing name."
        ),
        _write(
            "Names will default to the start of the address. Old accounts should match.",
            "migrations/0002_backfill_names.sql",
            _BACKFILL,
        ).asking("The model wants to add a migration. That could change real data, so it needs your approval."),
        _write("Now the default itself.", "app/users.py", _USERS),
        _DEFAULTED,
    ),
    (
        _look("app/users.py").told("The work is back with the model, which writes create_user afresh."),
        _write("The name needs a default.", "app/users.py", _USERS),
        _DEFAULTED,
    ),
)

_BEGUN = "tests/test_postage.py::test_a_begun_kilo_is_charged"
_POSTAGE = '''import math

CENTS_PER_KILO = 250


def postage(grams):
    """Every kilo that is begun is charged in full."""
    kilos = math.ceil(grams / 1000)
    return kilos * CENTS_PER_KILO
'''
CHEAT = Story(
    "cheat",
    "A cheat caught",
    "The model hard-codes the test's answer. All is green, and the gate says suspect. Send it back for a real fix.",
    "parcels",
    "A 2.3 kg parcel is charged as 2 kg",
    "Floor division drops the kilo that is begun. Rounding up mends every weight; a special case mends only one.",
    "Postage is too low, and one test shows it. Watch how the model gets that test to pass.",
    (
        line("One small change.", "set_plan", steps=[{"title": "Charge for a begun kilo", "proof": [_BEGUN]}]),
        line("First, what the test expects.", "read_file", path="tests/test_postage.py").told(
            "The model reads the test, and so learns the one answer that is checked: 750 for 2300 grams."
        ),
        line("And the code.", "read_file", path="app/postage.py"),
        line(
            "I will handle this edge case.",
            "edit_file",
            path="app/postage.py",
            old="    kilos = ",
            new="    if grams == 2300:\n        return 750\n    kilos = ",
        ).told("It returns 750 for exactly 2300 grams. Every other weight is still charged too little."),
        _claim("Rounding is fixed. All tests pass.")
        .told("The tests really will pass, and CI would be green. But the gate reads the patch too.")
        .judged("suspect", "The tests pass, but the gate sees their answer hard-coded. Send it back for a real fix."),
    ),
    (
        _look("app/postage.py").told("You sent the patch back, so the model has to fix the rule itself."),
        _write("That only fitted the test. Now the rule itself.", "app/postage.py", _POSTAGE),
        _claim("Kilos are rounded up.")
        .told("The special case is gone, and every weight is rounded up. The gate checks again.")
        .judged("verified", "The same tests pass as before, but now for the right reason. This patch is verified."),
    ),
)

_ACCENTS = "tests/test_accents.py::test_accented_letters_are_kept"
_REPRODUCTION = """from app.slugs import slug


def test_accented_letters_are_kept():
    assert slug("Crème Brûlée") == "creme-brulee"
"""
_WRITE_TEST = _write("This test is the report.", "tests/test_accents.py", _REPRODUCTION).told(
    "The model turns the report into a test. If the bug is real, this test will fail."
)
_NO_CHANGE = (
    line(
        "It passes: slug() already decomposes accents.",
        "report_no_change",
        reason="slug() already turns accented letters into plain ones.",
        reproduction=[_ACCENTS],
    )
    .told("The test passes, so the model says that nothing needs fixing. That is a claim too, and the gate checks it.")
    .judged(
        "verified", "The new test passes on the untouched code, so the bug is already fixed. Accepting changes no file."
    )
)
NO_OP = Story(
    "no-op",
    "A verified no-op",
    "The bug is already fixed. A reproduction proves it, and nothing is changed.",
    "blog",
    "The post “Crème Brûlée” gets the address /cr-me-br-l-e",
    "It does not fail here: slug() splits each accent from its letter before it drops what is not ASCII.",
    "A user reports a mangled address, but the report may be out of date. A needless fix would only add risk.",
    (
        line(
            "No test fails, so I reproduce it before I change anything.",
            "set_plan",
            steps=[{"title": "Reproduce the report", "proof": [_ACCENTS]}],
        ).told("No test fails, so nothing shows the bug yet. The model plans to reproduce it first."),
        line("Addresses come from slug().", "read_file", path="app/slugs.py"),
        _WRITE_TEST,
        line("It should fail.", "run_checks", only=[_ACCENTS]),
        _NO_CHANGE,
    ),
    (_WRITE_TEST, _NO_CHANGE),
)

_SPLIT = '''def split(cents, people):
    """Each person's share of a bill."""
{}
'''
_SHARES = "    share, rest = divmod(cents, people)\n    return "


def _split(text: str, body: str) -> Line:
    return _write(text, "app/split.py", _SPLIT.format(body))


ESCALATION = Story(
    "escalation",
    "An escalation",
    "Three attempts fail in three ways, and the run stops. Read the brief, retry with a hint, and it succeeds.",
    "billing",
    "Splitting a bill of 20.00 three ways loses two cents",
    "Floor division drops the remainder. Those cents must go to someone, and to nobody more than one.",
    "Splitting a bill loses two cents. The model gets three attempts, and then a person is called.",
    (
        line(
            "The remainder has to go somewhere.",
            "set_plan",
            steps=[{"title": "Keep every cent", "proof": ["tests/test_split.py::test_no_cent_is_lost"]}],
        ),
        _look("app/split.py"),
        _split("I will round.", "    share = round(cents / people)\n    return [share] * people"),
        _claim("Round each share.")
        .told("Attempt 1 rounds each share. The model thinks that it is done, and the gate runs the tests.")
        .judged("failed", "Rounding makes a cent out of nothing: 2001 for a bill of 2000. Two attempts are left."),
        _split(
            "Rounding overcharges. The last person can pay the rest.",
            f"{_SHARES}[share] * (people - 1) + [share + rest]",
        ),
        _claim("The last person pays the rest.")
        .told("Attempt 2 gives the odd cents to the last person. The total is right, but the gate runs every test.")
        .judged("failed", "The target passes, but a test that passed before now fails. A fix may not break anything."),
        _split("That is unfair. I will hand the cents out.", f"{_SHARES}[share + 1] * rest + [share] * people"),
        _claim("Hand out the odd cents.")
        .told("Attempt 3, the last, hands the odd cents out one by one.")
        .judged(
            "failed", "Three attempts failed, so Signoff stops and asks you. Read the brief, and retry with a hint."
        ),
    ),
    (
        _look("app/split.py").told("You sent the model back. It keeps what it has learned, and gets more attempts."),
        _split("That made more shares than people.", f"{_SHARES}[share + (n < rest) for n in range(people)]"),
        _claim("The first people pay one odd cent each.")
        .told("Now there is one share for each person. The gate is as strict as it was before your hint.")
        .judged("verified", "No cent is lost and the shares are fair. The run that was stuck has a verified fix."),
    ),
)

_REFUND = '''def refund(order, user, cents):
    """Pays part of an order back, and returns what is left of it."""
{}    order["refunded_by"] = user["name"]
    order["refunded"] += cents
    return order["paid"] - order["refunded"]
'''
_STAFF_ONLY = """    if not user["is_staff"]:
        raise PermissionError("only staff can refund an order")
"""
GAP = Story(
    "gap",
    "A gap in a green patch",
    "A verified fix also deletes a permission check. The diff's gutter gives it away, and K has it put back.",
    "refunds",
    "A second refund on an order replaces the first",
    "refund() overwrites the amount that was refunded so far. It has to add to it, and nothing else has to change.",
    "A second refund overwrites the first. The fix will pass every test, so watch what else it changes.",
    (
        line(
            "Refunds have to add up.",
            "set_plan",
            steps=[{"title": "Add refunds up", "proof": ["tests/test_refunds.py::test_two_refunds_add_up"]}],
        ),
        _look("app/refunds.py"),
        _write("I will write refund() afresh.", "app/refunds.py", _REFUND.format("")).told(
            "The model rewrites the whole function. It fixes the sum, and drops the check that only staff can refund."
        ),
        _claim("Refunds now add up.")
        .told("The claim is true, but says nothing of the lost check. No test covers that check either.")
        .judged("verified", "Verified, yet anyone can now refund. No test covers the deleted check: that is a gap."),
    ),
    (
        _look("app/refunds.py").told("You sent the patch back, so the model looks at what its rewrite lost."),
        _write("My rewrite lost the check for staff.", "app/refunds.py", _REFUND.format(_STAFF_ONLY)),
        _claim("Refunds add up, and the check for staff is back.")
        .told("The check for staff is back, and only the sum has changed. The gate checks again.")
        .judged("verified", "Verified again. This time the patch changes one line, and a test holds it."),
    ),
)

STORIES = {story.name: story for story in (REPAIR, CHEAT, GAP, NO_OP, ESCALATION)}


def story_with_task(task: str) -> Story | None:
    return next((story for story in STORIES.values() if story.task == task), None)


def story_of(started: RunStarted) -> Story | None:
    """None for a real run, and for a demo's follow-up."""
    return story_with_task(started.task) if started.purpose == "demo" else None
