"""A bench's progress on standard error: a line for each result, above a bar if that is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.text import Text

from signoff_tui.text import one_line

_A_DAY = 86_400  # one run can take many minutes, so the speed is taken over all of them


@contextmanager
def progress_bar(done: int, total: int) -> Iterator[Callable[[int, str], None]]:
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), "runs,", TimeElapsedColumn(), "gone,", TimeRemainingColumn(), "left")
    progress = Progress(*columns, console=console, transient=True, refresh_per_second=1, speed_estimate_period=_A_DAY)
    bar = progress.add_task("", total=total, completed=done)

    def tell(more: int, news: str) -> None:
        progress.advance(bar, more)
        console.print(Text(f"[{progress.tasks[0].completed:.0f}/{total}] {one_line(news)}"), soft_wrap=True)

    with progress:
        progress.advance(bar, 0)
        yield tell
