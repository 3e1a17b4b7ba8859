"""Where the inbox was opened: in which repository, and with which model."""

import os
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.config import load_config
from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import SignoffError
from signoff_checks.trees.checkout import Checkout


def repository_around(cwd: Path) -> Path | None:
    try:
        return Checkout.around(cwd).root
    except SignoffError:
        return None


@dataclass(frozen=True)
class ChosenModel:
    name: str = ""
    problem: str = ""


def chosen_model() -> ChosenModel:
    try:
        if not (os.environ.get("SIGNOFF_MODEL", "").strip() or load_config().model):
            return ChosenModel(problem="No model is set.")
        return ChosenModel(choose_models(ModelFlags()).first.model)
    except SignoffError as error:
        return ChosenModel(problem=str(error))
