"""What every screen of panes can do: go to one, and zoom, search, copy or save it."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.screen import Screen

from signoff_tui.widgets.lines import Lines
from signoff_tui.widgets.question import Question


class Paged(Screen[None]):
    ALLOW_SELECT = False
    HAS_PANES = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "search the pane"),
        Binding("y", "copy", "copy the pane: the patch, the whole log, or the text"),
        Binding("Y", "save", "save the pane to a file"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.question = Question()

    @property
    def pane(self) -> Lines | None:
        """The one that is searched or copied."""
        return self.focused if isinstance(self.focused, Lines) else None

    def action_pane(self, selector: str) -> None:
        was_zoomed = self.maximized is not None
        self.minimize()
        self.set_focus(self.query_one(selector))
        if was_zoomed:
            self.action_zoom()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            panes = (node for node in self.query(".pane") if node in self.focused.ancestors_with_self)
            self.maximize(next(panes, self.query(".pane").last()), container=False)

    def action_search(self) -> None:
        if pane := self.pane:
            asked = self.question.ask("Search for:")

            async def search() -> None:
                if words := await asked:
                    self.set_focus(pane)
                    pane.search(words.partition("\n")[0])

            self.run_worker(search())

    def action_copy(self) -> None:
        from signoff_tui.flows.copying import copy

        if self.pane:
            self.run_worker(copy(self.pane))

    def action_save(self) -> None:
        from signoff_tui.flows.copying import save

        if self.pane:
            self.run_worker(save(self.pane, self.question))

    def cancel_search(self) -> bool:
        searched = [pane for pane in self.query(Lines) if pane.sought]
        for pane in searched:
            pane.search("")
        return bool(searched)
