"""The verbs that show stored runs and the demo."""

from signoff_tui.cli.flags.common import Verbs, headless


def add(verbs: Verbs) -> None:
    demo = verbs.add("demo", "watch a scripted model repair a throw-away repository")
    headless(demo)
    demo.add_argument("--accept", action="store_true", help="approve the write and the verified patch")
    verbs.add("list", "list the runs")
