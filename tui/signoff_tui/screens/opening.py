"""The screens that a stored run opens on. They load when asked for, so that the inbox paints without them."""

from textual.screen import Screen


def run_screen(run: str) -> Screen[None]:
    from signoff_tui.feed import LiveFeed
    from signoff_tui.screens.run import RunScreen

    return RunScreen(LiveFeed(run), briefs=True)


def replay_screen(run: str) -> Screen[None]:
    from signoff_tui.feed import ReplayedFeed
    from signoff_tui.screens.replay import ReplayScreen

    return ReplayScreen(ReplayedFeed(run))
