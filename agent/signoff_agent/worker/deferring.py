"""Keeps the parts of libraries that a run does not use from being loaded."""

import sys
from importlib.util import find_spec, module_from_spec

from pydantic import BaseModel


def defer_unused() -> None:
    BaseModel.model_config["defer_build"] = True  # the libraries define hundreds of models that no run uses
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # its optional command line takes 4 MB
    _until_asked_for("langsmith.types")  # LangGraph needs one of its modules, and the rest take a third of a second


def _until_asked_for(package: str) -> None:
    """The package's `__init__` runs only when one of its names is used. Its modules can be imported before that."""
    if not (spec := find_spec(package)) or not (loader := spec.loader):
        return
    module = sys.modules[package] = module_from_spec(spec)

    def load(name: str) -> object:
        del module.__getattr__
        loader.exec_module(module)
        return getattr(module, name)

    module.__getattr__ = load  # type: ignore[method-assign]
    parent, _, own_name = package.rpartition(".")
    setattr(sys.modules[parent], own_name, module)
