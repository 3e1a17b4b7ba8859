"""Makes every Python that a check starts import the snapshot's code, not the checkout's.

An editable install points at the checkout. The sandbox mounts the snapshot at that very path; without
it, this module redirects the imports. It runs in the project's interpreter, on the standard library alone.
Every Python start runs it, so slow imports wait until they are needed.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

PLACES = json.loads(os.environ.get("SIGNOFF_PLACES") or '{"origins": [], "source": []}')


def redirected(path: str) -> str:
    real = os.path.realpath(path)
    for origin in PLACES["origins"]:
        if (real + "/").startswith(origin + "/") and not real.startswith(PLACES["snapshot"] + "/"):
            inner = real[len(origin) :]
            if not any((inner + "/").startswith(f"/{shared}/") for shared in PLACES["shared"]):
                return str(PLACES["snapshot"] + inner)
    return path


class SnapshotFinder:
    """Catches what editable finder hooks and link farms resolve to the checkout."""

    @classmethod
    def find_spec(cls, name: str, path: list[str] | None = None, target: None = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:  # type: ignore[arg-type]
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if not (spec.has_location and spec.origin):
                folders = list(spec.submodule_search_locations or ())
                if folders != list(map(redirected, folders)):  # a namespace package
                    spec.submodule_search_locations = list(map(redirected, folders))
            elif redirected(spec.origin) != spec.origin:
                return cls._in_snapshot(name, redirected(spec.origin), spec)
            return spec
        return None

    @staticmethod
    def _in_snapshot(name: str, file: str, original: ModuleSpec) -> ModuleSpec:
        from importlib.util import spec_from_file_location

        folders = None if original.submodule_search_locations is None else [os.path.dirname(file)]
        spec = spec_from_file_location(name, file, submodule_search_locations=folders)
        if spec is None or not os.path.exists(file):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def run_the_shadowed_sitecustomize() -> None:
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


def keep_bytecode_in(cache: str) -> None:
    """The environment is read-only, so without this every start would compile each package that has no bytecode."""
    get_data, set_data = SourceFileLoader.get_data, SourceFileLoader.set_data

    def is_installed(path: str) -> bool:
        return path.endswith(".pyc") and ("-packages/" in path or path.startswith(sys.base_prefix + "/lib"))

    def get(loader: SourceFileLoader, path: str) -> bytes:
        is_kept = isinstance(path, str) and is_installed(path) and os.path.exists(cache + path)
        return get_data(loader, cache + path if is_kept else path)

    def put(loader: SourceFileLoader, path: str, data: bytes, *, _mode: int = 0o666) -> None:
        set_data(loader, cache + path if is_installed(path) else path, data)

    SourceFileLoader.get_data, SourceFileLoader.set_data = get, put  # type: ignore[assignment]


if PLACES.get("bytecode"):
    keep_bytecode_in(PLACES["bytecode"])
if PLACES["origins"]:
    sys.path[:] = map(redirected, sys.path)
    sys.meta_path.insert(0, SnapshotFinder)  # type: ignore[arg-type]
run_the_shadowed_sitecustomize()
# Last, so that it serves only a `src` layout that is not installed at all.
sys.path += [folder for folder in PLACES["source"] if folder not in sys.path]
if "SIGNOFF_UNITTEST" in os.environ:
    from signoff_unittest import install

    install()
