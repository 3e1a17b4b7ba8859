"""The remote called origin: its address, and pushing a new branch to it."""

from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import git, line, users_variables

_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "force"}
_NO_SUCH_REMOTE = 2


def origin_url(checkout: Checkout) -> str:
    """Empty if there is no such remote."""
    return line(git(checkout.root, "remote", "get-url", "origin", ok=(0, _NO_SUCH_REMOTE)))


def push_new_branch(checkout: Checkout, commit: str, branch: str, *, may_prompt: bool) -> None:
    """With the user's credentials and hooks. It never moves a branch, and one that is at `commit` already is fine."""
    ref = f"refs/heads/{branch}"
    only_if_new = f"--force-with-lease={ref}:"
    options = ("-q", "--no-follow-tags", "--recurse-submodules=no", only_if_new)
    env = users_variables(checkout.root) | ({} if may_prompt else _NO_PROMPTS)
    git(checkout.root, "push", *options, "origin", f"{commit}:{ref}", env=env, hooks=True)
