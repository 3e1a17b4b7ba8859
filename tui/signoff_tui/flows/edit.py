"""Approving the person's own version of a file, a patch or a plan."""

from itertools import zip_longest

from signoff_agent import runs
from signoff_agent.approval.decide import answer, edited
from signoff_agent.journal.request import Request
from signoff_agent.storage.run import Run
from signoff_checks.errors import SignoffError, UsageError
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.editors import edit_content
from signoff_tui.text import one_line


async def edit(flow: FlowContext) -> None:
    request = flow.request
    await flow.do(runs.require_model)  # fail now, before the person has typed anything
    name, shown, line = await flow.do(_editable, request)
    content = shown
    while (typed := await edit_content(flow.app, name, content, line)) is not None and typed != shown:
        content = typed
        try:
            decision = await flow.do(edited, request, content, answer(request, "approve"))
        except UsageError as error:  # the edit does not apply or parse, so reopen the editor on it
            if await flow.ask(f"{one_line(str(error), 200)} Enter edits it again.") is None:
                return
            continue
        if decision.answer != "edit":
            break
        try:
            await flow.do(runs.answer_request, decision)
            return
        except SignoffError as error:
            raise UsageError(f"{error} Your version is in {await flow.do(_keep, request, content)}") from None
    flow.say("Nothing was edited, so the request is still open.")


def _editable(run: Run, request: Request) -> tuple[str, bytes, int]:
    """A name, the content, and the line to start on."""
    store, change = run.store, request.change
    if request.kind == "plan":
        return "plan.txt", "".join(f"{line}\n" for line in request.words).encode(errors="replace"), 1
    if request.is_final:
        return "signoff.patch", store.diff(change), 1
    name = request.paths[0]
    before, after = (store.read(tree, name) for tree in (change.before, change.after))
    if after is None:  # for a deletion, the person starts from the file as it is
        return name, before or b"", 1
    pairs = enumerate(zip_longest((before or b"").splitlines(), after.splitlines()), 1)
    return name, after, next((number for number, (old, new) in pairs if old != new), 1)


def _keep(run: Run, request: Request, content: bytes) -> str:
    file = run.folder / f"edit-of-{request.id}"
    file.write_bytes(content)
    return str(file)
