"""Compares two patches that have passed: calls the changed functions of both, on inputs near the tests'."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from signoff_checks.check_runner import CheckRunner, in_parallel
from signoff_checks.disagreements.answers import Answer, differing
from signoff_checks.disagreements.expecting import disagreement, one_line
from signoff_checks.disagreements.functions import Function, changed_functions, constants_in
from signoff_checks.disagreements.nearby import nearby, simpler
from signoff_checks.disagreements.recording import Recorded, python_suites, record
from signoff_checks.disagreements.replay import Round, replay
from signoff_checks.disagreements.report import Comparison, Disagreement
from signoff_checks.disagreements.script import Script
from signoff_checks.errors import Cancelled
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.goal import Goal, Results
from signoff_checks.limits import CALL_SECONDS, COMPARED_INPUTS, INPUTS_OF_A_FUNCTION
from signoff_checks.patch.patch import Patch
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.words import first_few

_SHOWN, _CONFIRMED, _HANGS_CONFIRMED = 3, 8, 1  # for each function
_HURRIED_SECONDS = 0.2  # for a call at first. One that is shown as hanging has had CALL_SECONDS
_REPEATS = 3  # in each of the last two rounds, so that chance does not give the same result every time
Pair = tuple[Answer, Answer]


class Candidate(NamedTuple):
    patch: Patch
    runner: CheckRunner


def compare(
    goal: Goal, baseline: Results, one: tuple[Patch, CheckRunner], other: tuple[Patch, CheckRunner], seconds: float
) -> Comparison:
    """Running out of time gives what was found until then."""
    if why := why_unavailable():
        return Comparison(notes=(f"Nothing was called, as made-up inputs need the sandbox, and {why}.",))
    with ExitStack() as stack:
        sides = [Candidate(patch, stack.enter_context(runner.unobserved())) for patch, runner in (one, other)]
        search = _Search(goal, baseline, sides, seconds)
        try:
            search.run()
        except Cancelled:
            raise
        except Exception as error:  # it reads any code at all, and a fault here must not cost the person their verdict
            search.notes.append(
                f"The comparison failed, which is a fault in Signoff ({type(error).__name__}: {error})."
            )
    found = tuple(found for _, found in sorted(search.found, key=lambda pair: pair[0].size))
    return Comparison(found, len(search.compared), tuple(dict.fromkeys(search.notes)))


@dataclass
class _Search:
    goal: Goal
    baseline: Results
    sides: Sequence[Candidate]
    seconds: float
    watch: Stopwatch = field(default_factory=Stopwatch)
    found: list[tuple[Script, Disagreement]] = field(default_factory=list)
    compared: set[Script] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    unbuilt: dict[str, str] = field(default_factory=dict)
    unsteady: set[tuple[str, str]] = field(default_factory=set)
    """Functions, each with a facet that one patch did not give twice. It is ignored for all their inputs."""

    @property
    def _left(self) -> float:
        return self.seconds - self.watch.seconds

    def run(self) -> None:
        functions, self.notes = changed_functions(self.sides[0].patch, self.sides[1].patch)
        if not functions:
            return
        runner, share = self.sides[0].runner, 4 if self.sides[0].runner.runs_share_state else 2
        one, other = runner.each(
            *(partial(record, self.goal, self.baseline, *side, functions, self.seconds / share) for side in self.sides)
        )
        self.notes += one.notes + other.notes
        calls, surroundings = one.calls + other.calls, other.surroundings | one.surroundings
        checks = {call.function: call.test[0] for call in calls}
        for check in (check for check in python_suites(self.goal) if check.name in checks.values()):
            own = [function for function in functions if checks.get(function.key) == check.name]
            self._compare(check, surroundings[check.name], own, [call for call in calls if call.test[0] == check.name])
        self._note_what_is_left_out(functions, checks.keys(), one.obstacles | other.obstacles)

    def _compare(self, check: PlannedCheck, like: Recorded, functions: list[Function], calls: list[Script]) -> None:
        ask = partial(self._ask, check, like)
        most = min(INPUTS_OF_A_FUNCTION, COMPARED_INPUTS // len(functions))
        inputs = [self._inputs(function, calls, most) for function in functions]
        # The functions take turns, so that each has had some if time runs out.
        in_turns = [
            call for _, _, call in sorted((n, m, c) for m, some in enumerate(inputs) for n, c in enumerate(some))
        ]
        answers = dict(ask(in_turns, Round(0, _HURRIED_SECONDS, self._left / 2)))
        smaller = [call for found in self._simplest(answers, 1) for call in simpler(found) if call not in answers]
        answers |= ask(smaller, Round(0, _HURRIED_SECONDS, self._left / 4))
        self.compared.update(answers)
        hanging = {call: pair for call, pair in answers.items() if _hangs(pair)}
        suspects = {call: pair for call, pair in answers.items() if call not in hanging and self._facets(call, pair)}
        suspects |= {call: answers[call] for call in self._simplest(hanging, _HANGS_CONFIRMED)}
        again = ask(sorted(suspects, key=lambda call: call.size), Round(1, CALL_SECONDS, self._left / 2))
        steady = self._steady(suspects, again)
        chosen = {call: steady[call] for call in self._simplest(steady, _CONFIRMED)}
        hanging = {call: pair for call, pair in chosen.items() if _hangs(pair)}
        for number in (2, 3):
            repeated = [call for call in chosen for _ in range(_REPEATS) if call not in hanging]
            again = ask(repeated, Round(number, CALL_SECONDS, self._left))
            chosen = self._steady(chosen, again) | hanging
        for function in functions:
            self._show(function, check, {call: pair for call, pair in chosen.items() if call.function == function.key})

    def _inputs(self, function: Function, calls: list[Script], most: int) -> list[Script]:
        """A test that is new, or that failed on the base, says most about where the patches could differ."""
        if any(side.runner.executor.cancel() for side in self.sides):
            raise Cancelled
        own = [call for call in calls if call.function == function.key]
        telling = [call for call in own if not self.baseline[call.test[0]].case(call.test[2]).green]
        return nearby(own, telling, constants_in(function), most) if self._left > 0 else own

    def _ask(self, check: PlannedCheck, like: Recorded, calls: list[Script], turn: Round) -> list[tuple[Script, Pair]]:
        def answers(side: Candidate) -> dict[int, Answer]:
            return replay(side.runner.executor, side.patch.change.after, check, like, calls, turn)

        began = self.watch.seconds
        one, other = in_parallel(answers, self.sides) if calls and turn.seconds > 0 else ({}, {})
        pairs = [(call, (one[n], other[n])) for n, call in enumerate(calls) if n in one and n in other]
        self.unbuilt |= {
            call.function: answer.text for call, pair in pairs for answer in pair if answer.kind == "unbuilt"
        }
        if len(pairs) < len(calls) and self.watch.seconds - began >= turn.seconds:
            self.notes.append(f"Time ran out ({self.seconds:g} s in all), so only some inputs were tried.")
        elif len(pairs) < len(calls):
            names = sorted({f"`{call.function.partition('::')[2]}`" for call in set(calls) - dict(pairs).keys()})
            self.notes.append(f"Only some inputs were tried, as calls kept hanging or crashing: {first_few(names)}.")
        return [(call, pair) for call, pair in pairs if all(answer.kind != "unbuilt" for answer in pair)]

    def _facets(self, call: Script, pair: Pair) -> list[str]:
        return [facet for facet in differing(*pair) if (call.function, facet) not in self.unsteady]

    def _simplest(self, answers: dict[Script, Pair], most: int) -> Iterator[Script]:
        """Of each function's inputs that the patches disagree on. Each way to disagree comes before any repeat."""
        ways: dict[str, dict[object, list[Script]]] = {}
        for call in sorted(answers, key=lambda call: call.size):
            if facets := self._facets(call, answers[call]):
                way = (*(answer.error or answer.kind for answer in answers[call]), facets[0])
                ways.setdefault(call.function, {}).setdefault(way, []).append(call)
        for found in ways.values():
            ranked = sorted((n, call.size, call) for some in found.values() for n, call in enumerate(some))
            yield from (call for _, _, call in ranked[:most])

    def _steady(self, first: dict[Script, Pair], again: list[tuple[Script, Pair]]) -> dict[Script, Pair]:
        """The calls that were made again. One that only needed more time takes its new answers."""
        found = {}
        for call, pair in again:
            for old, new in zip(first[call], pair, strict=True):
                self.unsteady |= {(call.function, facet) for facet in differing(old, new) if old.kind != "hung"}
            found[call] = pair
        return found

    def _show(self, function: Function, check: PlannedCheck, answers: dict[Script, Pair]) -> None:
        patches = [side.patch for side in self.sides]
        for call in list(self._simplest(answers, _SHOWN)):
            facet = self._facets(call, answers[call])[0]
            self.found.append((call, disagreement(function, call, answers[call], facet, check, self.baseline, patches)))

    def _note_what_is_left_out(
        self, functions: list[Function], called: Collection[str], obstacles: dict[str, str]
    ) -> None:
        compared = {call.function for call in self.compared}
        uncalled = [f"`{f.name}`" for f in functions if f.key not in called and f.key not in obstacles]
        if uncalled:
            how = ", unless through a function that was compared" if compared else ""
            self.notes.append(f"No test was seen to call {first_few(uncalled)}{how}.")
        for function in functions:
            name, key = f"`{function.name}`", function.key
            if key in obstacles and key not in called:
                self.notes.append(f"{name} was not compared: its calls use {obstacles[key]}, which cannot be rebuilt.")
            elif key in self.unbuilt and key not in compared:
                self.notes.append(f"{name} could not be called in both patches: {one_line(self.unbuilt[key])}")
            elif facets := sorted(facet or "ending" for owner, facet in self.unsteady if owner == key):
                self.notes.append(f"For {name}, what varies from call to call was ignored: {first_few(facets, 3)}.")


def _hangs(pair: Pair) -> bool:
    return any(answer.kind == "hung" for answer in pair)
