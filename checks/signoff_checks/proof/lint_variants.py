"""Lints a patch without its new suppressions and settings, so that what they hide can be seen."""

from collections.abc import Callable, Iterator

from signoff_checks.paths import SETTINGS, matches
from signoff_checks.proof.subject import Subject
from signoff_checks.proof.suppressions import without_new_suppressions
from signoff_checks.purposes import UNSUPPRESSED
from signoff_checks.trees.change import Entry


def lint_variants(subject: Subject) -> Iterator[Callable[[], None]]:
    """Each run that it takes."""
    patch, evidence, before = subject.patch, subject.evidence, subject.before
    store, base, tree = patch.store, patch.change.before, patch.change.after
    settings = [
        file.path
        for file in patch.judging
        if patch.contract.is_configuration(file.path)
        and not (file.path.endswith(".py") and matches(file.path, SETTINGS))
    ]
    bare = without_new_suppressions(patch.files)
    edits = {
        file.path: Entry(file.new.mode, store.put(bare[file.path]))
        for file in patch.files
        if file.new and file.path in bare
    }

    def without_suppressions() -> None:
        evidence.without_additions = subject.with_new_source(store.edit(tree, edits)).run(UNSUPPRESSED, before)

    def with_old_settings() -> None:
        evidence.old_tests = subject.with_new_source(store.graft(tree, base, settings)).run(UNSUPPRESSED, before)

    def base_with_new_settings() -> None:
        result = subject.with_old_source(store.graft(base, tree, settings)).run("baseline rerun", before)
        evidence.reference = None if result.problem else result

    yield from [without_suppressions] if edits else []
    yield from [base_with_new_settings] if settings else []
    is_approved = all(subject.held.get(path) for path in settings)
    yield from [with_old_settings] if subject.runs_on_the_base and not is_approved else []
