"""A green patch with a gap, and a search for gaps that cannot get on until the test lets it."""

from contextlib import contextmanager

from signoff_checks.home import digest, repository_home
from signoff_checks.locks import lock
from support.journal import only_run, until
from support.server import Waits, done, edit, fix

SETTINGS = {"settings.ini": "[tls]\nverify = true\n"}
NEEDLESS = ("not_needed", "settings.ini", 2)


def sloppy_fix():
    return [fix(), edit("true", "false", "settings.ini"), done()]


def places(outcome):
    return [(gap["kind"], gap["path"], gap["start"]) for gap in outcome["gaps"]]


@contextmanager
def held_up_search(repo, model, monkeypatch):
    """Gives a headless `signoff run` whose request is waiting, and that run.

    Without the sandbox, tests take turns on a lock. This takes it between the gate and the search, during the review.
    """
    monkeypatch.setenv("SIGNOFF_SANDBOX", "off")
    model.says(sloppy_fix(), review := Waits('{"verdict": "approve"}'))
    process = repo.commit(SETTINGS).start("run", "--json", "--review-model", "critic", "--gap-seconds", 600)
    assert review.arrived.wait(90)
    with lock(repository_home(repo.root) / f"{digest('machine')}.lock"):
        review.release.set()
        run = only_run()
        until(lambda: run.refresh() is not None and run.is_searching())
        yield process, run
