"""What stands beside a verdict: the proposer's closing words, and the warnings that limit it."""

import pytest

from support.screen import on_screen
from support.server import done, fix, write

WORDS = (
    "Made add return the sum of its arguments, where it used to subtract the second from the first.\n\n"
    "IMPORTANT: I could not install marshmallow 4, so nothing ran against it."
)


@pytest.mark.thorough
def test_closing_words_and_warnings_reach_the_person_whole(repo, model):
    model.says(write("requirements.txt", "pytest\n"), [fix(), done(WORDS)])
    paused = repo.approve(repo.run())
    assert paused["closing_words"] == WORDS

    async def story(terminal):
        await terminal.sees(
            "verified, with 1 warning", "warning a manifest changed", "claim   “Made add", "against it.”"
        )

    on_screen(paused["run"], story, (80, 24))
    for command in (["show"], ["report"], ["report", "--format", "html"]):
        printed = repo.signoff(*command).out
        assert all(words in printed for words in ("a claim, not checked", *WORDS.split("\n\n"))), command


@pytest.mark.thorough
def test_words_too_long_for_the_bar_say_where_the_rest_is_and_outlast_acceptance(repo, model):
    model.says([fix(), done("It subtracted. " * 60 + "\x1b[2JThe end.")])

    async def story(terminal):
        await terminal.sees("Accepted", "claim “It subtracted.", "… E shows all", "return a + b")
        await terminal.press("E")
        await terminal.sees("␛[2JThe")

    on_screen(repo.run("--accept")["run"], story, (80, 24))
