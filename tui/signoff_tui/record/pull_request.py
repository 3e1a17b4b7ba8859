"""Opens a run's pull request with its report as the text, for the command line and the screen alike."""

from signoff_agent.handoff.pull_request import open_pull_request
from signoff_agent.storage.link import link_of
from signoff_agent.storage.run import Run
from signoff_tui.record.markdown import markdown


def open_with_report(run: Run, base: str, *, may_prompt: bool) -> None:
    open_pull_request(run, markdown, base, may_prompt=may_prompt)
    if link_of(run.folder):
        from signoff_agent.sharing.publishing import keep_shared  # most runs are not shared

        keep_shared(run.id)
