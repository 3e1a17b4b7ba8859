"""Accepting a patch as a pull request."""

import asyncio

from signoff_agent.handoff.pull_request import for_pull_request, usual_base
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.errors import SignoffError
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.deliver import acceptance, commit
from signoff_tui.record.pull_request import open_with_report
from signoff_tui.text import one_line

_POLL_SECONDS = 0.1


async def pull_request(flow: FlowContext) -> None:
    base = await _base(flow) if flow.state.delivery.commit_made_here else await _accept(flow)
    if base:
        flow.app.run_worker(_open_once_committed(flow, base))


async def _accept(flow: FlowContext) -> str | None:
    """The branch to merge into, or None if the person cancels."""
    if not ((decision := await acceptance(flow)) and (base := await _base(flow))):
        return None
    return base if await commit(flow, await flow.do(for_pull_request, decision, base)) else None


async def _base(flow: FlowContext) -> str | None:
    return await flow.ask("Push it, and open a pull request into the branch:", usual_base(flow.state))


async def _open_once_committed(flow: FlowContext, base: str) -> None:
    """The gate may judge the patch first, so this outlives the brief and leaves the keys free."""
    run = await asyncio.to_thread(Run, flow.state.id)
    liveness = Liveness(run, just_woken=True)
    while liveness.status() == "running":
        await asyncio.sleep(_POLL_SECONDS)
    if not run.state.delivery.commit_made_here:
        flow.say("Nothing was committed, so no pull request was opened.")
        return
    try:
        await flow.do(open_with_report, base, may_prompt=False)
    except (SignoffError, OSError) as error:
        flow.app.notify(one_line(str(error), 600), severity="error", markup=False, timeout=30)
