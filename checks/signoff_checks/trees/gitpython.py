"""GitPython, adapted so that inherited variables cannot redirect git. Only `git.py` imports this, when it needs it."""

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

# GitPython's `__init__` takes twice as long to load as the part that we use, and it runs `git version` with every
# inherited variable. So an empty package stands in for it during this import.
if _is_skipped := "git" not in sys.modules and (_spec := find_spec("git")):
    sys.modules["git"] = module_from_spec(_spec)
try:
    from git.cmd import Git
    from git.exc import GitCommandNotFound
finally:
    if _is_skipped:
        del sys.modules["git"]

# These give settings and say who commits. Other inherited GIT_ variables could aim git at another repository.
_INHERITED = re.compile(r"GIT_(CONFIG_\w+|EXEC_PATH|(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE))")


class IsolatedGit(Git):
    """Starting a command raises FileNotFoundError if git is not installed."""

    class CatFileContentStream(Git.CatFileContentStream):
        def __del__(self) -> None:
            """GitPython would read the rest of the object, but after Ctrl-C we have closed the pipe."""

    def __init__(self, cwd: Path, env: Mapping[str, str], settings: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__()  # given a working folder that is missing, it would run git in the current one
        self._start = ["git", "-C", str(cwd), "-c", "core.fsmonitor=false"]
        self._env = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", **env}
        for number, (key, value) in enumerate(settings):  # unlike -c, this hides the value, and a key may hold "="
            self._start.append(f"--config-env={key}=GIT_SETTING_{number}")
            self._env[f"GIT_SETTING_{number}"] = value

    def execute(self, command: Any, *args: Any, **options: Any) -> Any:
        # GitPython passes all of os.environ on. That has to stay whole for the user's editor and for `env:` grants.
        inherited = (name for name in os.environ if name.startswith("GIT_") and name not in self._env)
        unwanted = [name for name in inherited if not _INHERITED.fullmatch(name)]
        unset = ["/usr/bin/env", *(f"-u{name}" for name in unwanted)] if unwanted and shutil.which("git") else []
        try:
            return super().execute([*unset, *self._start, *command[1:]], *args, env=self._env, **options)
        except GitCommandNotFound:
            raise FileNotFoundError from None
