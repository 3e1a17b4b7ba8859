"""The rates of both arms as an SVG bar chart, with their intervals."""

from collections.abc import Iterator
from html import escape

from signoff_agent.bench.results import ARMS
from signoff_agent.bench.table.figures import Estimate, Figure
from signoff_agent.bench.table.report import Report, Standing
from signoff_checks.words import counted

_COLOURS = {"baseline": "#e69f00", "harness": "#0072b2"}  # told apart with any kind of colour blindness
_WIDTH, _LEFT, _SPAN, _BAR, _ROW, _TOP = 780, 240, 440, 14, 42, 64


def chart(report: Report) -> str:
    panels, height = [], 0
    for standing in report.standings:
        rates = [figure for figure in standing.figures if figure.unit == "rate" and figure.tasks]
        panels.append(f'<g transform="translate(0 {height})">\n' + "\n".join(_panel(standing, rates)) + "\n</g>\n")
        height += _TOP + _ROW * len(rates) + 32
    size = f'width="{_WIDTH}" height="{height}" viewBox="0 0 {_WIDTH} {height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="sans-serif" font-size="13">\n'
        "<title>The baseline agent and the harness, as shares of the tasks</title>\n"
        f'<rect width="100%" height="100%" fill="#fff"/>\n{"".join(panels)}</svg>\n'
    )


def _panel(standing: Standing, rates: list[Figure]) -> Iterator[str]:
    yield _text(
        16, 26, f"{standing.model}: {counted(len(standing.pairs), 'task')}", 'font-size="16" font-weight="bold"'
    )
    for place, arm in enumerate(ARMS):
        yield f'<rect x="{_LEFT + place * 100}" y="38" width="12" height="12" fill="{_COLOURS[arm]}"/>'
        yield _text(_LEFT + place * 100 + 18, 49, arm)
    yield _text(_LEFT + _SPAN, 49, "lines are 95% intervals", 'text-anchor="end" fill="#555"')
    bottom = _TOP + _ROW * len(rates)
    for percent in range(0, 101, 25):
        x = _x(percent / 100)
        yield f'<path d="M{x} {_TOP - 6}V{bottom - 6}" stroke="#ddd"/>'
        yield _text(x, bottom + 10, f"{percent}%", 'text-anchor="middle" fill="#555"')
    for row, figure in enumerate(rates):
        y = _TOP + row * _ROW
        yield _text(_LEFT - 12, y + _BAR + 5, figure.label, 'text-anchor="end"')
        yield from _bar(figure.baseline, figure.tasks, y, _COLOURS["baseline"])
        yield from _bar(figure.harness, figure.tasks, y + _BAR + 1, _COLOURS["harness"])


def _bar(estimate: Estimate, tasks: int, y: int, colour: str) -> Iterator[str]:
    low, high = map(_x, estimate.interval)
    yield f'<rect x="{_LEFT}" y="{y}" width="{_x(estimate.value) - _LEFT}" height="{_BAR}" fill="{colour}"/>'
    yield f'<path d="M{low} {y + 4}v6m0 -3H{high}m0 -3v6" stroke="#222" fill="none"/>'
    yield _text(_LEFT + _SPAN + 14, y + 12, f"{estimate.count} of {tasks}")


def _x(share: float | None) -> int:
    return _LEFT + round(_SPAN * (share or 0))


def _text(x: int, y: int, words: str, look: str = "") -> str:
    printable = "".join(filter(str.isprintable, words))
    return f'<text x="{x}" y="{y}" {look}>{escape(printable)}</text>'
