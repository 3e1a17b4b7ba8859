"""Makes a story's throw-away repository, and the order to repair it."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from signoff_agent.demo.stories import STORIES
from signoff_agent.journal.profile import SCRIPTED, Models, Profile
from signoff_agent.runs.starting import Order
from signoff_checks.home import home
from signoff_checks.trees.git import NO_CONFIG, git

# Written here, because a packager would take these two for the package's own.
_SETTINGS = {
    "pyproject.toml": (
        '[tool.ruff.lint]\nselect = ["E", "F"]\n\n'
        # The demo borrows Signoff's interpreter, whose pytest plugins are slow to load.
        '[tool.pytest.ini_options]\naddopts = "--disable-plugin-autoload --no-header"\n'
    ),
    ".gitignore": "__pycache__/\n",
}


def demo_order(approves: Sequence[str], story: str = "repair", *, stepping: bool = False) -> Order:
    chosen = STORIES[story]
    (home() / "demos").mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(dir=home() / "demos", prefix="")) / chosen.repository
    source = Path(__file__).with_name("repositories") / chosen.repository
    shutil.copytree(source, root, ignore=shutil.ignore_patterns("__pycache__"))
    for name, content in _SETTINGS.items():
        (root / name).write_text(content)
    author = ("-c", "user.name=Demo", "-c", "user.email=demo@example.invalid")
    for words in (("init", "--quiet", "--initial-branch=main"), ("add", "--all"), (*author, "commit", "-m", "Start")):
        git(root, *words, env=NO_CONFIG)
    models = Models(Profile(SCRIPTED, "", protocol="script"))
    return Order(root, models, chosen.task, approves=approves, python=sys.executable, purpose="demo", stepping=stepping)
