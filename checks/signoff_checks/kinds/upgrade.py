"""An upgrade is proven if the checks pass in a private environment that was built from the new manifests."""

import json
import posixpath
from collections.abc import Iterator
from importlib.metadata import distributions

from signoff_checks.execution.environment import Environment
from signoff_checks.execution.installing import beyond_reach, install_commands
from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.manifests import dependencies_in, normal_name
from signoff_checks.paths import is_manifest
from signoff_checks.trees.change import FileChange
from signoff_checks.words import counted, first_few

_SEEDED = {"pip", "setuptools", "wheel"}


def prove(passed: Passed) -> Proven:
    patch, goal = passed.patch, passed.goal
    manifests = [file for file in patch.files if is_manifest(file.path)]
    if not manifests:
        return Proven(missing=("nothing broke, but no manifest changed",), advice="Change the version in a manifest.")
    if others := not goal.contract.setup and beyond_reach(patch.store, patch.change, goal.project):
        missing = f"Signoff builds environments with pip, uv and npm, so not from {first_few(others)}"
        return Proven(missing=(missing,), advice="Give the contract a `setup` command that installs it.")
    if passed.on_base is passed.on_patch:
        missing = "the checks ran on the installed packages, because building new ones needs the network"
        return Proven(missing=(missing,), advice="Give --grant network.")
    if not any(result.cases[""].green and result.layer != "static" for result in passed.measured.results.values()):
        return Proven(missing=("no tests ran on the new packages",), advice="Add a test that uses them.")
    if not (changes := list(dict.fromkeys(change for file in manifests for change in _version_changes(passed, file)))):
        missing = "the new manifests install the same versions as the old ones"
        return Proven(missing=(missing,), advice="Raise the lowest version that the manifest allows.")
    tests = counted(sum(1 for _ in passed.passing()), "test")
    commands = goal.contract.setup or " && ".join(install_commands(patch.store, patch.change, goal.project))
    own = f"Your own environment was not changed. To update it, run `{commands}`"
    return Proven(
        (f"{first_few(changes, 10)}: the checks pass in a private environment ({tests})", own),
    )


def _version_changes(passed: Passed, file: FileChange) -> Iterator[str]:
    """If the person has installed the new version already, the old one is what the old manifest asked for."""
    old, new = (
        {normal_name(d.name): d for d in dependencies_in(file.path, side)} for side in (file.before, file.after)
    )
    before, after = (_installed(runner.executor.environment, file) for runner in (passed.on_base, passed.on_patch))
    for name in sorted(
        (name for name in {*old, *new} - _SEEDED), key=lambda name: (old.get(name) == new.get(name), name)
    ):
        was, now = before.get(name) if name in old else None, after.get(name)
        if name in old and was and not old[name].admits(was):
            was = old[name].versions.removeprefix("==")
        is_news = old.get(name) != new.get(name) or (was and now)
        if was != now and is_news and (now or name not in new):
            yield f"{(new.get(name) or old[name]).name} {was or 'none'} → {now or 'none'}"


def _installed(environment: Environment, file: FileChange) -> dict[str, str]:
    if not file.path.endswith(".json"):
        return {normal_name(d.name): d.version for d in distributions(path=list(map(str, environment.import_path)))}
    found = {}
    for name in {item.name for side in (file.before, file.after) for item in dependencies_in(file.path, side)}:
        places = (
            posixpath.join(folder, "node_modules", name, "package.json")
            for folder in (posixpath.dirname(file.path), "")
        )
        if source := next((s for place in places if (s := environment.source_of(place)) and s.is_file()), None):
            found[normal_name(name)] = str(json.loads(source.read_bytes()).get("version"))
    return found
