"""A run's brief and patch without its secrets, for a report that goes elsewhere."""

from signoff_agent.handoff.brief import Brief, brief
from signoff_agent.handoff.scrub import Scrubber
from signoff_agent.journal.rewrite import TREE_FIELDS, strings
from signoff_agent.storage.run import Run


def shareable_brief(run: Run) -> Brief:
    scrubber = _scrubber(run)
    return scrubber.words(brief(run, scrubber.change), ["commit", "digest", "run"])


def shareable_patch(run: Run) -> bytes:
    return b"" if run.state.work.needs_no_change else run.store.diff(_scrubber(run).change(run.state.work.change))


def _scrubber(run: Run) -> Scrubber:
    return Scrubber(run, strings(run.journal.read(), TREE_FIELDS))
