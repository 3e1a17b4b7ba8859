"""The packages that a manifest or a lock file asks for.

Its libraries are imported late to keep them out of start-up: they load slowly, and few patches change a manifest.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from signoff_checks.paths import is_manifest
from signoff_checks.trees.change import FileChange, text_of

_TOP_PACKAGE = re.compile(r"node_modules/(@[^/]+/)?[^/]+")
_INSTALL_REQUIRES = re.compile(r"install_requires\s*=\s*(\[[^]]*\]|(?:\n[ \t]+.*)+)")
_NOT_FOR_CHECKS = re.compile(r"doc|bench|example|release|optional|extra|peer|build")


@dataclass(frozen=True)
class Dependency:
    name: str
    versions: str = ""
    """In the syntax of pip, npm or Poetry."""
    is_optional: bool = False
    """The tests can probably run without it."""

    def admits(self, version: str) -> bool:
        """Whether `version` is allowed. A dependency on a URL or a path allows any."""
        from packaging.specifiers import SpecifierSet
        from semantic_version import NpmSpec, Version  # type: ignore[import-untyped]

        with suppress(ValueError):
            return SpecifierSet(self.versions).contains(version, prereleases=True)
        with suppress(ValueError):  # npm's and Poetry's
            return bool(NpmSpec(self.versions).match(Version.coerce(version)))
        return True


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def dependencies_in(path: str, content: bytes) -> list[Dependency]:
    """Empty for a file that does not parse, or whose format is not known."""
    name, text = path.rpartition("/")[2].lower(), text_of(content)
    try:
        if name.endswith((".txt", ".in")):
            return list(_listed(text.splitlines(), is_optional=bool(_NOT_FOR_CHECKS.search(path))))
        if name in ("uv.lock", "poetry.lock", "pdm.lock"):
            return _locked([(item["name"], item.get("version")) for item in tomllib.loads(text).get("package", [])])
        if name == "package-lock.json":
            places = json.loads(text).get("packages", {}).items()
            tops = {place.partition("/")[2]: item for place, item in places if _TOP_PACKAGE.fullmatch(place)}
            return _locked([(package, item.get("version")) for package, item in tops.items()])
        if name in ("setup.py", "setup.cfg") and (found := _INSTALL_REQUIRES.search(text)):
            return list(_listed(re.findall(r"[\"']([^\"']+)[\"']", found[1]) or found[1].splitlines(), False))
        if name.endswith(".toml") or name == "package.json":
            return list(_declared(tomllib.loads(text) if name.endswith(".toml") else json.loads(text), ""))
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
        pass
    return []


def _listed(lines: list[Any], is_optional: bool) -> Iterator[Dependency]:
    from packaging.requirements import InvalidRequirement, Requirement

    for line in lines:
        with suppress(InvalidRequirement):
            wanted = Requirement(re.sub(r"(^|\s)(#|--hash|\\$).*", "", str(line)).strip())
            # Whether a line with a marker counts depends on the project's interpreter.
            versions = "" if wanted.marker else str(wanted.specifier)
            yield Dependency(wanted.name, versions, is_optional or bool(wanted.marker))


def _locked(packages: list[tuple[str, str | None]]) -> list[Dependency]:
    """A lock file has packages for every platform, and may have several versions of one."""
    versions: dict[str, list[str]] = {}
    for name, version in packages:
        versions.setdefault(name, []).extend(filter(None, [version]))
    return [
        Dependency(name, f"=={each[0]}" if len(each) == 1 else "", is_optional=True) for name, each in versions.items()
    ]


def _declared(table: object, where: str) -> Iterator[Dependency]:
    """Requirements are the items, or the keys, below any table whose name mentions dependencies."""
    is_inside = "dependenc" in where and "meta" not in where
    is_optional = bool(_NOT_FOR_CHECKS.search(where) or "group" in where)
    if isinstance(table, list) and is_inside:
        yield from _listed([item for item in table if isinstance(item, str)], is_optional)
    elif isinstance(table, dict):
        for key, value in table.items():
            if not is_inside or isinstance(value, list):
                yield from _declared(value, f"{where}.{key.lower()}")
            elif key != "python":
                versions = value.get("version", "") if isinstance(value, dict) else value
                yield Dependency(key, str(versions), is_optional or (isinstance(value, dict) and "optional" in value))


def new_dependencies(file: FileChange) -> list[str]:
    if not is_manifest(file.path) or "lock" in file.path.rpartition("/")[2]:
        return []
    old, new = (
        {normal_name(item.name) for item in dependencies_in(file.path, side)} for side in (file.before, file.after)
    )
    return sorted(new - old)
