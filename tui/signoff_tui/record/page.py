"""The brief as one HTML page that loads nothing and runs nothing."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from signoff_agent.handoff.brief import Brief
from signoff_tui.record import wording
from signoff_tui.text import safe

_LINE_KINDS = {"diff ": "file", "+++": "meta", "---": "meta", "index ": "meta", "@@": "hunk", "+": "add", "-": "cut"}


def page(brief: Brief) -> str:
    environment = Environment(
        autoescape=True, finalize=_visible, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(brief=brief, wording=wording, diff_lines=_diff_lines) + "\n"


def _visible(value: object) -> object:
    return safe(value.replace("\r\n", "\n")) if type(value) is str else value  # a macro's result is markup already


def _diff_lines(diff: str) -> list[tuple[str, str]]:
    """Each line with its style."""
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return [(next((kind for start, kind in _LINE_KINDS.items() if line.startswith(start)), ""), line) for line in lines]
