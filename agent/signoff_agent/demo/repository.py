"""A story's throw-away repository."""

import tempfile
from pathlib import Path

from signoff_agent.demo.story import Story
from signoff_checks.home import home
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import NO_CONFIG, fields, git

# Written here, because a packager would take these two for the package's own.
_SETTINGS = {
    "pyproject.toml": (
        '[tool.ruff.lint]\nselect = ["E", "F"]\n\n'
        # The demo borrows Signoff's interpreter, whose pytest plugins are slow to load.
        '[tool.pytest.ini_options]\naddopts = "--disable-plugin-autoload --no-header"\n'
    ),
    ".gitignore": "__pycache__/\n",
}
# The commit is then the same on every machine, so an exported demo finds it in any copy.
_ONE_DATE = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T12:00:00Z")


def make_repository(story: Story) -> Path:
    (home() / "demos").mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(dir=home() / "demos", prefix="")) / story.repository
    for name, content in _files(story).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, "utf-8")
    author = ("-c", "user.name=Demo", "-c", "user.email=demo@example.invalid")
    for words in (("init", "--quiet", "--initial-branch=main"), ("add", "--all"), (*author, "commit", "-m", "Start")):
        git(root, *words, env={**NO_CONFIG, **_ONE_DATE})
    return root


def is_copy(checkout: Checkout, story: Story) -> bool:
    """Whether it tracks the story's files and no others."""
    return set(fields(git(checkout.root, "ls-files", "-z"))) == _files(story).keys()


def _files(story: Story) -> dict[str, str]:
    source = Path(__file__).with_name("repositories") / story.repository
    files = (file for file in source.rglob("*") if file.is_file() and file.parent.name != "__pycache__")
    return {str(file.relative_to(source)): file.read_text("utf-8") for file in files} | _SETTINGS
