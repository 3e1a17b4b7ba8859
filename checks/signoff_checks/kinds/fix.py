"""A fix is proven by a test that goes from red to green, which the gate has already looked for."""

import shlex

from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.manifests import dependencies_in
from signoff_checks.paths import is_documentation, is_manifest
from signoff_checks.trees.change import FileChange


def prove(passed: Passed) -> Proven:
    if passed.judgement.verdict == "verified":
        return Proven()
    return Proven(missing=("nothing broke, but no test went from failing to passing",), advice=_advice(passed))


def _advice(passed: Passed) -> str:
    patch, judgement = passed.patch, passed.judgement
    code = [file for file in patch.sources if not (is_documentation(file.path) or is_manifest(file.path))]
    if any(evidence.of_a_feature for evidence in passed.measured.evidence.values()):
        return "Its new tests call new code, so it could be proven with --kind feature."
    if flaky := next((finding.test for finding in judgement.findings if finding.code == "flaky"), ""):
        return f"If it fixes that flaky test, it could be proven with --kind flaky --target {shlex.quote(flaky)}"
    if any(is_manifest(file.path) and _changes_packages(file) for file in patch.files):
        return "It changes dependencies, so it could be proven with --kind upgrade."
    if code:
        return "Add a test that fails without the patch. If it should change no behaviour, use --kind refactor."
    return "It changes no code, so no test can prove it." if patch.files else ""


def _changes_packages(file: FileChange) -> bool:
    return dependencies_in(file.path, file.before) != dependencies_in(file.path, file.after)
