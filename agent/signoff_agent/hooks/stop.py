"""The stop hook. Most stops follow no change, so the gate is loaded only once it is needed."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from signoff_agent.hooks.event import HookEvent, Reply
from signoff_agent.hooks.session import Session, Terms, open_session
from signoff_checks.home import digest
from signoff_checks.trees.capture import Snapshot, capture, capture_commit
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store

_PROVIDERS_KEY = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|CURSOR)_\w*(KEY|TOKEN)|GOOGLE_API_KEY|AWS_BEARER_TOKEN_BEDROCK"
)
_MARGIN_SECONDS = 10


class _OutOfTime(BaseException):
    """No handler of ordinary errors may swallow it."""


def answer_stop(event: HookEvent, terms: Terms, agent: str, timeout: int) -> Reply:
    """`agent` is its name, for the inbox. It waits `timeout` seconds for the answer."""
    if event.was_cut_short:
        return Reply()
    for name in list(filter(_PROVIDERS_KEY.fullmatch, os.environ)):
        del os.environ[name]  # so that not even a grant can pass it to a check
    session = Session()
    try:
        with _time_limit(max(timeout / 2, timeout - _MARGIN_SECONDS)):
            checkout = Checkout.around(event.folder)
            store = Store.of(checkout.root)
            with open_session(checkout.root, event) as session:
                snapshot = capture(checkout, store)
                if not session.base:  # no hook saw the session start
                    session.commit, session.folder = checkout.start_of_patch(None), str(event.folder)
                    session.base = capture_commit(checkout, store, session.commit, snapshot.tree)
                session.count_from(event)
                if _is_nothing_new(session, snapshot.tree, terms):
                    return Reply()
                reply = _judge(session, checkout, snapshot, terms, agent)
                if reply.to_agent:
                    session.sent_back_in = event.prompt_mark
                return reply
    except _OutOfTime:
        going_on = f"The checks are still running, and the verdict will be in the inbox: signoff attach {session.run}"
        rest = going_on if session.run else "Judge it with `signoff review`."
        return Reply(to_person=f"Signoff could not judge this work within the hook's {timeout} seconds. {rest}")


def _is_nothing_new(session: Session, tree: str, terms: Terms) -> bool:
    is_untouched = tree == session.base and not (session.run or terms.asks_for_work)
    return is_untouched or (tree, digest(terms)) == (session.passed, session.terms)


def _judge(session: Session, checkout: Checkout, snapshot: Snapshot, terms: Terms, agent: str) -> Reply:
    from signoff_agent.hooks.judging import judged_review
    from signoff_agent.hooks.replies import reply_to

    session.passed = ""
    run = judged_review(session, checkout, snapshot, terms, agent)
    return reply_to(run, session, snapshot.tree, terms) if run else Reply()


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def give_up(*_: object) -> NoReturn:
        raise _OutOfTime

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
