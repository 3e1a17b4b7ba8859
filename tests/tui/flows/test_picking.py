"""Comparing candidates on the screen, picking one, and settling a disagreement."""

from support.agent import FIX, WRONG_FIX
from support.repo import FIXED
from support.screen import on_screen

ABSOLUTE = "sed -i 's/a . b/abs(a) + b/' calc.py; echo Added."


def test_a_candidate_is_looked_at_and_picked_and_a_result_becomes_a_test(repo, sandbox):
    flags = [word for script in (ABSOLUTE, FIX, WRONG_FIX, "exit 3") for word in ("--agent-command", script)]
    paused = repo.run(*flags, "--attempts", "1")
    (right,) = (result for result in paused["disagreements"][0]["results"] if result["candidate"] == 2)

    async def story(terminal):
        await terminal.sees_in("attempts", "▸#1 ✓ verified", "#2 ✓ verified", "#3 ✗ failed")
        await terminal.sees(paused["disagreements"][0]["input"], "choose the right result")
        await terminal.sees("accept candidate 1 ─ verified", "differ ")
        await terminal.press("4", "up")
        await terminal.sees_in("diff", "exited with code 3")
        await terminal.press("up")
        await terminal.sees_in("diff", "candidate 3", "a * b")
        await terminal.loses("accept and apply")
        await terminal.press("I")
        await terminal.sees_in("attempts", "▸#3 ✗ failed")
        await terminal.sees("accept unverified")
        await terminal.press("Q")
        await terminal.sees("Which result is right?")
        await terminal.types("(candidate 2)")
        await terminal.sees_in("diff", "test_calc.py", f"== {right['result']}")
        await terminal.sees("accept and apply")
        await terminal.press("a")
        await terminal.until(lambda: repo.read("calc.py") == FIXED)

    on_screen(paused["run"], story)
