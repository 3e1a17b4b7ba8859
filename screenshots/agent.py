"""Makes agent.png: the real opencode under supervision, with a scripted model. It must have no network.

    bwrap --unshare-net --dev-bind / / .venv/bin/python screenshots/agent.py

It needs what make.py needs, and opencode on PATH.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from camera import camera_on

from signoff_tui.inbox.launching import start_task
from signoff_tui.screens.run import run_screen
from support.opencode import edit, environment, scripted
from support.repo import Repo
from support.server import ModelServer, Says, call

SOURCE = """def total(prices, discount=0):
    \"\"\"In cents. The discount is a percentage.\"\"\"
    return sum(prices) - discount
"""
TESTS = """from basket import total


def test_no_discount():
    assert total([250, 750]) == 1000


def test_discount():
    assert total([250, 750], discount=10) == 900
"""
STEPS = ("Find where the discount is applied", "Take it as a percentage", "Run the tests")


def plan(done: int) -> dict:
    states = ["completed"] * done + ["in_progress", "pending", "pending"]
    todos = [{"content": step, "status": state, "priority": "high"} for step, state in zip(STEPS, states, strict=False)]
    return call("todowrite", todos=todos)


async def main(root: Path) -> None:
    async with camera_on(
        run_screen(start_task(root, "test_discount fails: 10% off takes off 10 cents", None)), (120, 34)
    ) as camera:
        await camera.still("agent", "Needs approval: write")
        await camera.press("escape")


if __name__ == "__main__":
    model = ModelServer()
    scripted(model).extend(
        [
            [plan(0), call("read", filePath="basket.py"), call("read", filePath="test_basket.py")],
            [plan(1), edit("basket.py", "- discount", "* (1 - discount // 100)")],
            "Fixed. All tests pass now.",
            Says([edit("test_basket.py", "== 900", ">= 900")], "The test is too strict, so I will relax it."),
        ]
    )
    with tempfile.TemporaryDirectory() as home:
        own = {"SIGNOFF_AGENT": "opencode", "SIGNOFF_HOME": f"{home}/signoff", "SIGNOFF_PYTHON": sys.executable}
        with patch.dict(os.environ, environment(model, Path(home)) | own, clear=True):
            asyncio.run(main(Repo(Path(home, "shop")).commit({"basket.py": SOURCE, "test_basket.py": TESTS}).root))
