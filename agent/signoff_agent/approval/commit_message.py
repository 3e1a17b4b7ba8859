"""A commit's message for a patch, from the proposer's summary or the task, in the style of the repository's log."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from signoff_agent.intake.task import DEFAULT_TASK
from signoff_agent.storage.run import Run
from signoff_checks.contract.schema import Contract
from signoff_checks.task_kinds import Kind
from signoff_checks.trees.checkout import Checkout

_WIDTH, _LOG_READ = 72, 30
_VERBS = """
    accept add allow apply avoid bump call catch change check clamp clean compare compute convert correct create delete
    document drop ensure escape extract fix guard handle ignore implement include inline introduce keep let make merge
    move normalise normalize parse pass preserve prevent raise read refactor reject remove rename replace restore return
    revert rewrite round set simplify skip sort split stop strip support switch treat update upgrade use validate write
"""
_IRREGULAR = {"made": "make", "kept": "keep", "caught": "catch", "wrote": "write", "rewrote": "rewrite"}
_TYPES = {
    **dict.fromkeys(("add", "allow", "create", "implement", "introduce", "support"), "feat"),
    **dict.fromkeys(("clean", "extract", "inline", "move", "refactor", "rename", "simplify", "split"), "refactor"),
    **dict.fromkeys(("bump", "upgrade"), "chore"),
    "document": "docs",
}
_TYPES_OF_KINDS: dict[Kind, str] = {"feature": "feat", "refactor": "refactor", "upgrade": "chore", "flaky": "fix"}
_CONVENTIONAL = re.compile(r"(?:feat|fix|chore|docs|refactor|tests?|build|ci|perf|style)(\(.+?\))?!?: ")
_AREA = re.compile(r"[\w./-]+: ")
_CLAUSE = re.compile(r"[,;:] | [-–—] | \(| (?:so|because|which|where|when|by|and|instead|rather|to) ")
_COMMANDS_TO_CI = re.compile(r"(?i)\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]")
_LIKE_OUR_OWN = re.compile(r"(?im)^(?=verified:|not verified|signoff-run:|[\w-]+-by:|skip-checks:)")


def suggested_message(run: Run) -> str:
    """The subject and the body. What was verified is added when the commit is made, and nobody edits that."""
    state, checkout = run.state, Checkout(Path(run.state.started.repository))
    head = checkout.commit(state.started.head or "HEAD")
    paths, contract = run.store.paths(state.work.change), Contract.model_validate(state.started.contract)
    sources = [path for path in paths if not contract.is_test(path)] or paths
    proof = state.work.judgement.proof if state.work.judgement else ()
    log = checkout.subjects(head, _LOG_READ) if head else []
    return commit_message(state.work.closing_words, state.started.task, proof, sources, log, state.goal.kind)


def commit_message(
    summary: str, task: str, proof: Sequence[str], paths: Sequence[str], log: Sequence[str], kind: Kind = "fix"
) -> str:
    summary, task = _as_text(summary), _as_text("" if task == DEFAULT_TASK else task)
    subjects = [_styled(words, paths, log, kind) for words in _subjects(summary, task, proof, paths, kind)]
    fitting = (subject for subject in subjects if len(subject) <= _WIDTH)
    subject = next(fitting, textwrap.shorten(subjects[-1], _WIDTH, placeholder=""))
    says_more = len(summary.split()) > 2 and _imperative(summary.rstrip(".")).lower() not in subject.lower()
    return f"{subject}\n\n{_wrapped(summary)}" if says_more else subject


def _subjects(summary: str, task: str, proof: Sequence[str], paths: Sequence[str], kind: Kind) -> Iterator[str]:
    """The best first. Each starts with a verb, and none ends in the middle of a clause."""
    title = next(_sentences(task), "")
    for sentence in (*_sentences(summary), title):
        order = _imperative(sentence)
        if order.partition(" ")[0].lower() in _VERBS.split():
            ends = [len(order), *reversed([found.start() for found in _CLAUSE.finditer(order)])]
            whole = (order[:end] for end in ends if order[:end].count("`") % 2 == 0)
            yield from (words for words in whole if len(words.split()) > (sentence != title) + 1)
    if title:
        yield f'Fix "{title}"' if kind in ("fix", "flaky") else title
    if proof:
        others = f" and {len(proof) - 1} more" * (len(proof) > 1)
        yield f"Make {proof[0].rpartition('::')[2]}{others} pass"
    yield f"Change {PurePosixPath(paths[0]).name}" + f" and {len(paths) - 1} more" * (len(paths) > 1)


def _sentences(text: str) -> Iterator[str]:
    return filter(None, (part.strip("#*-. ") for part in re.split(r"(?<=[.!?])\s+|\n", text)))


def _imperative(sentence: str) -> str:
    """Turns "I have renamed it" into "rename it", if it knows the verb."""
    first, space, rest = re.sub(r"(?i)^(please|now|I have|I've|I)\s+", "", sentence).partition(" ")
    word = first.lower()
    stems = (_IRREGULAR.get(word), word[:-1], word[:-2], word[:-3], f"{word[:-3]}y")
    is_inflected = word in _IRREGULAR or word.endswith(("ed", "s"))
    verb = next((stem for stem in stems if is_inflected and stem in _VERBS.split()), first)
    return f"{verb}{space}{rest}"


def _styled(words: str, paths: Sequence[str], log: Sequence[str], kind: Kind) -> str:
    def is_usual(found: Iterable[object]) -> bool:
        return sum(map(bool, found)) * 2 > len(log)

    places = (PurePosixPath(path) for path in paths)
    area = Counter(p.parent.name if p.stem == "__init__" else p.stem for p in places).most_common(1)[0][0]
    prefix = ""
    if is_usual(map(_CONVENTIONAL.match, log)):
        has_scope = is_usual((found := _CONVENTIONAL.match(subject)) and found[1] for subject in log)
        by_verb = _TYPES.get(words.split()[0].lower(), "fix")
        prefix = _TYPES_OF_KINDS.get(kind, by_verb) + f"({area})" * has_scope + ": "
    elif is_usual(map(_AREA.match, log)):
        prefix = f"{area}: "
    is_lower = is_usual(subject.split(": ", 1)[-1][:1].islower() for subject in log)
    start = words[0].lower() if is_lower else words[0].upper()
    return prefix + start + words[1:] + "." * is_usual(subject.endswith(".") for subject in log)


def _as_text(words: str) -> str:
    """Without control characters, and without the marks that would keep CI from judging the commit."""
    plain = "".join(c if c.isprintable() or c == "\n" else " " for c in words)
    return _COMMANDS_TO_CI.sub(r"(\1)", plain).strip()


def _wrapped(text: str) -> str:
    """A line that could pass for the verdict or a trailer is quoted."""
    rows = (textwrap.fill(row, _WIDTH, break_long_words=False, break_on_hyphens=False) for row in text.split("\n"))
    return _LIKE_OUR_OWN.sub("> ", "\n".join(rows))
