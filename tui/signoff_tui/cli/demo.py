"""`signoff demo`: a scripted model on a real throw-away repository."""

from argparse import Namespace

from signoff_agent.demo.staging import Staging
from signoff_agent.demo.starting import start_story
from signoff_agent.demo.stories import STORIES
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
    on_screen = not is_headless(arguments)
    staging = Staging(arguments.speed or (1 if on_screen else None), stops=on_screen and not arguments.accept)
    return watch(start_story(story, staging, accepts=arguments.accept, stepping=stepping), arguments)
