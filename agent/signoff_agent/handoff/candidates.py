"""A run's candidates and their disagreements, in words. They hold outside text."""

from collections.abc import Iterator

from signoff_agent.journal.candidates import Candidate, Candidates
from signoff_checks.words import counted


def standing(candidate: Candidate, candidates: Candidates) -> str:
    """Its verdict, or why it has none."""
    if candidates.are_being_tried and not candidate.ending:
        return "working" if candidate is candidates.current or candidates.in_parallel else "not started"
    if candidate.work.judgement:
        return candidates.verdict_of(candidate) or "outdated"
    ending = candidate.ending
    return "not needed" if not candidate.began else "error" if ending and ending.status == "error" else "no patch"


def measures(candidate: Candidate) -> list[str]:
    """What it is ranked by, after its verdict."""
    attempt = candidate.work.attempt
    if not (attempt and attempt.judged):
        return []
    gaps = (
        [f"{counted(len(attempt.gaps.gaps), 'gap')}{' or more' * (not attempt.gaps.is_complete)}"]
        if attempt.gaps
        else []
    )
    return [*gaps, f"+{attempt.judged.added} -{attempt.judged.removed}"]


def row(candidate: Candidate, candidates: Candidates) -> str:
    facts = ", ".join([standing(candidate, candidates), *measures(candidate)])
    return f"candidate {candidate.number} ({candidate.name}): {facts}"


def rows(candidates: Candidates) -> Iterator[str]:
    for one in candidates.several:
        if one is candidates.current and not candidates.are_being_tried:
            yield f"{row(one, candidates)} (chosen)"
        else:
            yield row(one, candidates) + (f". {one.ending.reason}" if one.ending and one.ending.status else "")


def disagreements(candidates: Candidates) -> Iterator[str]:
    for found in candidates.comparison.disagreements:
        sides = zip(candidates.behind(found), found.outcomes, strict=True)
        results = (f"{outcome.text} (candidate {candidate.number})" for candidate, outcome in sides)
        yield f"{found.call} → {' or '.join(results)}"
