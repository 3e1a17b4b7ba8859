"""Confirms a claim that the problem is not there: a reproduction passes, and really runs the project's code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from signoff_checks.findings import Finding, Judgement
from signoff_checks.goal import Goal, Results, names
from signoff_checks.proof.flaky import selection
from signoff_checks.proof.reproduction import watching_calls
from signoff_checks.sampler import Sampler
from signoff_checks.trees.change import Change
from signoff_checks.verdict import Trial


def without_style(trial: Trial, baseline: Results) -> Trial:
    """The reproduction is never applied, so the static checks that count are the base's."""
    static = {name: result for name, result in baseline.items() if result.layer == "static"}
    variants: dict[str, Results] = {
        words: {name: result for name, result in results.items() if name not in static}
        for words, results in trial.variants.items()
    }
    return replace(trial, results={**trial.results, **static}, variants=variants)


def confirm_no_change(
    sampler: Sampler, goal: Goal, judgement: Judgement, results: Results, reproduction: Sequence[str]
) -> Judgement:
    """`judgement` is the gate's usual one, of a snapshot that may add the reproduction and nothing else."""
    if judgement.blocking:
        return judgement
    if objections := list(_objections(sampler, goal, judgement, results, reproduction)):
        found = (Finding("behavioral", "no-change", objection) for objection in objections)
        return replace(judgement, verdict="failed", proof=(), findings=(*judgement.findings, *found))
    if goal.reproductions:
        message = "it failed on this very code, and passes only since it was rewritten"
        found = (Finding("behavioral", "no-change", message, "suspect", test=test) for test in goal.reproductions)
        return replace(judgement, verdict="suspect", proof=(), findings=(*judgement.findings, *found))
    return replace(judgement, verdict="verified", proof=(), no_change=tuple(reproduction))


def _objections(
    sampler: Sampler, goal: Goal, judgement: Judgement, results: Results, reproduction: Sequence[str]
) -> Iterator[str]:
    contract = goal.contract
    if not contract.completion.allow_verified_noop:
        yield "the contract does not allow a run to end without a change"
    for path in sampler.executor.store.paths(Change(goal.base, judgement.tree)):
        if not contract.is_test(path):
            yield f"{path} was changed, so this is not a run without a change"
    yield from (
        f"{f.test or f.check} is flaky, so it may still be broken" for f in judgement.findings if f.code == "flaky"
    )
    unfound = set(reproduction)
    for check in goal.checks:
        result = results[check.name]
        named = {item: [t for t, case in result.cases.items() if names(item, t, case)] for item in reproduction}
        if not (only := selection(result, (test for tests in named.values() for test in tests))):
            continue
        unfound -= {item for item, tests in named.items() if tests}
        again = sampler.run(watching_calls(check), judgement.tree, "reproduction", only)
        for test in only:
            if not (result.case(test).green and again.case(test).green):
                yield f"the reproduction {test} does not pass"
            elif all(map(contract.judges, again.called.get(test, ()))):
                yield f"the reproduction {test} calls none of the project's code"
    yield from (f"the reproduction {item} is no pytest test" for item in sorted(unfound))
