"""Turns what a terminal shows into a picture, and pictures into small files."""

import io
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from PIL import Image
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

WIDTH, HEIGHT, BASELINE, MARGIN = 9, 18, 14, 8  # in pixels


def draw(rows: Sequence[Iterable[Segment]], columns: int, plain: Style, zoom: float) -> Image.Image:
    """`plain` has the terminal's own two colours."""
    size = f'width="{columns * WIDTH + 2 * MARGIN}" height="{len(rows) * HEIGHT + 2 * MARGIN}"'
    backs, letters = zip(*_runs(rows, plain), strict=True)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="DejaVu Sans Mono" font-size="15">'
        f'<rect {size} fill="{plain.bgcolor.get_truecolor().hex}"/>'
        f'<g transform="translate({MARGIN} {MARGIN})">{"".join(backs + letters)}</g></svg>'
    )
    png = subprocess.check_output(["rsvg-convert", "--zoom", str(zoom)], input=svg.encode())
    return Image.open(io.BytesIO(png)).convert("RGB")


def _runs(rows: Sequence[Iterable[Segment]], plain: Style) -> Iterator[tuple[str, str]]:
    """Each character in a cell of its own. Textual's own export needs a web font to line up."""
    for y, row in enumerate(rows):
        x = 0
        for text, style, _ in row:
            style = style or plain
            fore, back = (
                (colour if colour and not colour.is_default else usual).get_truecolor().hex
                for colour, usual in ((style.color, plain.color), (style.bgcolor, plain.bgcolor))
            )
            fore, back = (back, fore) if style.reverse else (fore, back)
            box = f'x="{x * WIDTH}" y="{y * HEIGHT}" width="{cell_len(text) * WIDTH}" height="{HEIGHT}"'
            look = f'fill="{fore}"' + ' opacity="0.65"' * bool(style.dim) + ' font-weight="bold"' * bool(style.bold)
            look += ' font-style="italic"' * bool(style.italic)
            line = f'x="{x * WIDTH}" y="{y * HEIGHT + BASELINE + 2}" width="{cell_len(text) * WIDTH}" height="1"'
            letters = f"<rect {line}/>" if style.underline else ""
            for letter in text:
                if letter != " ":
                    letters += f'<text x="{x * WIDTH}" y="{y * HEIGHT + BASELINE}">{escape(letter)}</text>'
                x += cell_len(letter)
            yield f'<rect {box} fill="{back}" shape-rendering="crispEdges"/>', f"<g {look}>{letters}</g>"


def _palette(picture: Image.Image) -> Image.Image:
    return picture.quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)


def save_still(picture: Image.Image, file: Path) -> None:
    _palette(picture).save(file, optimize=True)


def save_film(frames: Sequence[tuple[Image.Image, float]], file: Path) -> None:
    """Each frame comes with its seconds. They share a palette, so that only what changes is stored."""
    width, height = frames[0][0].size
    sheet = Image.new("RGB", (width, height * len(frames)))
    for number, (picture, _) in enumerate(frames):
        sheet.paste(picture, (0, height * number))
    sheet = _palette(sheet)
    first, *rest = (sheet.crop((0, height * number, width, height * (number + 1))) for number in range(len(frames)))
    first.save(file, save_all=True, append_images=rest, duration=[int(s * 1000) for _, s in frames], loop=0)
