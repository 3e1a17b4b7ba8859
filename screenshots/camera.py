"""A terminal that can be photographed and filmed."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from drawing import draw, save_film, save_still
from rich.style import Style
from textual.screen import Screen

from signoff_agent.demo.captions import caption
from signoff_tui.app import SignoffApp
from support.screen import Terminal

HERE = Path(__file__).parent
USUAL = (120, 40)
_SETTLE_SECONDS, _CAPTION_SECONDS = 0.6, 3


class Camera(Terminal):
    def __init__(self, pilot) -> None:
        super().__init__(pilot)
        self._frames: list[tuple[list, float]] = []
        self._filmed: set[str] = set()

    def _shown(self) -> list:
        return [list(strip) for strip in self.strips]

    def _draw(self, rows: list, zoom: float):
        theme = self.app.current_theme
        return draw(rows, self.app.size.width, Style(color=theme.foreground, bgcolor=theme.background), zoom)

    async def _settle(self, words: tuple[str, ...]) -> None:
        before = None
        await self.sees(*words)
        while before != (before := self._words):
            await self.pilot.pause(_SETTLE_SECONDS)
        await self.sees(*words)

    @property
    def _words(self) -> str:
        """Without the clocks, which never rest."""
        return re.sub(r"\d", "", self.text)

    async def still(self, name: str, *words: str, size: tuple[int, int] | None = None) -> None:
        """Taken once `words` are on the screen."""
        usual = self.app.size
        await self.pilot.resize_terminal(*(size or usual))
        await self._settle(words)
        await self.snap(name)
        await self.pilot.resize_terminal(*usual)

    async def snap(self, name: str, *words: str) -> None:
        """Of a screen that does not rest."""
        await self.sees(*words)
        save_still(self._draw(self._shown(), 1 if self.app.size.width > USUAL[0] else 4 / 3), HERE / f"{name}.png")
        print(f"{name}.png")

    async def hold(self, seconds: float, *words: str) -> None:
        await self._settle(words)
        self._frames.append((self._shown(), seconds))

    async def follow(self, words: str) -> None:
        """Films one frame for each caption until `words` appear, so the pace is even however fast the machine is."""
        seen: dict[str, list] = {}

        def has_arrived() -> bool:
            if words in (text := self.text):
                return True
            told = "1 Plan" in text and "┏" not in text and caption(self.app.screen.feed.state)
            if told and told.split() == self.pane("caption").split():  # it is drawn whole
                seen[told] = self._shown()
            return False

        await self.until(has_arrived, words)
        self._filmed.add(caption(self.app.screen.feed.state))  # the request's own frame has it
        self._frames += [(rows, _CAPTION_SECONDS) for told, rows in seen.items() if told not in self._filmed]
        self._filmed.update(seen)

    async def cut(self, name: str) -> None:
        frames = await asyncio.to_thread(lambda: [(self._draw(rows, 1), seconds) for rows, seconds in self._frames])
        save_film(frames, HERE / f"{name}.gif")
        print(f"{name}.gif")


@asynccontextmanager
async def camera_on(screen: Screen[None], size: tuple[int, int] = USUAL) -> AsyncIterator[Camera]:
    async with SignoffApp(screen).run_test(size=size, notifications=True) as pilot:
        yield Camera(pilot)
