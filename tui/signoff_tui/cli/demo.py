"""`signoff demo`: a scripted model on a real throw-away repository."""

from argparse import Namespace

from signoff_agent import runs
from signoff_agent.demo.repository import demo_order
from signoff_agent.demo.stories import STORIES
from signoff_agent.runs.starting import create_run
from signoff_checks.errors import UsageError
from signoff_tui.cli.watching import is_headless, watch


def main(arguments: Namespace) -> int:
    story, stepping = arguments.story, arguments.step
    if arguments.choose:
        if is_headless(arguments):
            raise UsageError(f"--choose needs the screen. Name a story instead: {', '.join(STORIES)}.")
        from signoff_tui.app import SignoffApp
        from signoff_tui.dialogs.stories import StoriesDialog

        SignoffApp(chooser := StoriesDialog()).run()
        if not chooser.showing:
            return 0
        story, stepping = chooser.showing.story, chooser.showing.stepping or stepping
    run = create_run(demo_order(["write", "accept"] if arguments.accept else [], story, stepping=stepping))
    runs.wake(run)
    return watch(run, arguments)
