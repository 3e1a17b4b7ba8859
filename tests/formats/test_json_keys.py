"""Every JSON key that a release printed is still printed.

json_keys_1.json is what `printed_keys` gave with the first release's code.
"""

import json

import pytest

from signoff_agent.storage.run import Run, run_ids
from support import SAMPLES
from support.repo import Repo
from support.stored import unpack_home


def keys_in(value, at=""):
    if isinstance(value, dict):
        is_by_name = at.rpartition(".")[2].startswith("by_")  # such as a repository's path
        items = [(f"{at}.{'*' if is_by_name else key}", item) for key, item in value.items()]
        return {place for place, _ in items}.union(*(keys_in(item, place) for place, item in items))
    return set().union(*(keys_in(item, f"{at}[]") for item in value)) if isinstance(value, list) else set()


def printed_keys(stored, **options):
    unpack_home(stored)
    repo, found = Repo(stored / "work/remembered"), {}
    talked = max(sorted(run_ids()), key=lambda run: len(list(Run(run).journal.read())))
    commands = [
        *([verb, run] for run in run_ids() for verb in ("show", "report")),
        *(["show", talked, "--transcript"], ["bench", "--show", stored / "bench"], ["gc", "--dry-run"]),
        *(["list"], ["stats"], ["memory"], ["doctor"], ["verify"]),
    ]
    for command in commands:
        lines = repo.signoff(*command, "--json", **options).out.splitlines()
        name = command[0] + " --transcript" * ("--transcript" in command)
        found.setdefault(name, set()).update(*(keys_in(json.loads(line)) for line in lines))
    return found


@pytest.mark.thorough
@pytest.mark.usefixtures("model")
def test_no_key_of_the_first_release_is_gone(tmp_path):
    now, released = printed_keys(tmp_path / "sample"), json.loads((SAMPLES / "json_keys_1.json").read_text())
    gone = [f"{command}: {key}" for command, keys in released.items() for key in keys if key not in now[command]]
    assert not gone, "\n".join(gone)
