"""What a person was asked, what they decided, and what that has allowed or refused."""

from dataclasses import dataclass, field, replace
from typing import assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.request import Decision, Request
from signoff_checks.findings import Waiver

RequestsEvent = (
    e.PersonAsked | e.PersonDecided | e.RequestSettled | e.PathWaived | e.PersonEdited | e.CallRefused | e.RunImported
    | e.CandidateBegan | e.CandidateChosen
)  # fmt: skip


@dataclass
class Requests:
    asked: dict[str, Request] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)
    open: Request | None = None
    """It stays open until its decision has had its effect."""
    cleared_step: str = ""
    """With `--step`: the step that the person has let through."""
    trusted_paths: set[str] = field(default_factory=set)
    """Approved for the rest of the run."""
    refusals: list[e.CallRefused] = field(default_factory=list)
    candidate: int = 1
    """The current one. A waiver or an edit is kept with the number of the candidate whose patch it was about."""
    _waivers: list[tuple[int, Waiver]] = field(default_factory=list)
    _edits: list[tuple[int, e.PersonEdited]] = field(default_factory=list)

    def fold(self, event: RequestsEvent) -> None:
        match event:
            case e.PersonAsked(request):
                self.open = self.asked[request.id] = request
            case e.PersonDecided(decision):
                self.decisions[decision.request] = decision
                self.trusted_paths.update(self.asked[decision.request].paths if decision.answer == "always" else ())
            case e.RequestSettled(settled):
                request, self.open = self.asked[settled], None
                self.cleared_step = request.words[0] if request.kind == "step" else ""
            case e.PathWaived(waiver):
                self._waivers.append((self.candidate, waiver))
            case e.PersonEdited():
                self._edits.append((self.candidate, event))
            case e.CallRefused():
                self.refusals.append(event)
            case e.CandidateBegan(number) | e.CandidateChosen(number):
                self.candidate = number
            case e.RunImported():
                self._waivers = [(number, replace(waiver, any_content=False)) for number, waiver in self._waivers]
                self.trusted_paths.clear()
                if self.open:
                    self.decisions.pop(self.open.id, None)
            case _:
                assert_never(event)

    @property
    def waivers(self) -> list[Waiver]:
        """The current candidate's, and those for the rest of the run."""
        return [waiver for number, waiver in self._waivers if number == self.candidate or waiver.any_content]

    @property
    def edits(self) -> list[e.PersonEdited]:
        return [edit for number, edit in self._edits if number == self.candidate]

    @property
    def pending(self) -> Request | None:
        return self.open if self.open and self.open.id not in self.decisions else None

    @property
    def standing(self) -> list[Request]:
        """Those that are open or answered. A review withdraws its request when the working tree moves on."""
        return [request for request in self.asked.values() if request is self.open or request.id in self.decisions]

    @property
    def acceptance(self) -> Decision | None:
        """The latest decision on the whole patch."""
        return next((d for d in reversed(self.decisions.values()) if self.asked[d.request].is_final), None)

    def rejection(self, key: str) -> str | None:
        """Why the person rejected this very write or command, if they did."""
        return next((refusal.why for refusal in self.refusals if refusal.key == key and refusal.by_person), None)
