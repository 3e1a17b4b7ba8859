"""Picking another candidate, and turning the right result of a disagreement into a test."""

from signoff_agent import runs
from signoff_agent.handoff.candidates import row
from signoff_tui.flows.context import FlowContext


async def pick(flow: FlowContext) -> None:
    """The one that is being looked at, or one from a list."""
    candidates, number = flow.state.candidates, flow.now.candidate
    if number is None:
        offers = (one for one in candidates.all if not candidates.why_not_offered(one.number))
        if not (others := [one for one in offers if one is not candidates.current]):
            flow.say("No other candidate can be offered.")
            return
        index = await flow.pick("Which candidate is to be offered instead?", [row(one, candidates) for one in others])
        if index is None:
            return
        number = others[index].number
    await flow.do(runs.pick_candidate, flow.request, number)
    flow.screen.look_at_present()


async def settle_disagreement(flow: FlowContext) -> None:
    candidates = flow.state.candidates
    options = [
        (candidate.number, number, f"{found.call}: {outcome.text} (candidate {candidate.number})")
        for number, found in enumerate(candidates.comparison.disagreements, 1)
        for candidate, outcome in zip(candidates.behind(found), found.outcomes, strict=True)
    ]
    index = await flow.pick("Which result is right? It becomes a test", [words for *_, words in options])
    if index is not None:
        candidate, disagreement, _ = options[index]
        await flow.do(runs.pick_candidate, flow.request, candidate, disagreement)
        flow.screen.look_at_present()
