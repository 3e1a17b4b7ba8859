"""Finds what makes a patch broken whatever the lint settings: syntax errors, undefined names, conflict markers."""

import json
import posixpath
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from ruff import find_ruff_bin  # type: ignore[import-untyped]

from signoff_checks.execution.executor import Executor
from signoff_checks.findings import Finding
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import SCRIPT_SUFFIXES, TEST_FOLDERS, matches
from signoff_checks.syntax.nodes import CODE_SUFFIXES, Node, line_of_fault, parse
from signoff_checks.trees.change import SYMLINK, FileChange, text_of, with_moves_followed

_SAMPLES = re.compile(r"(?i)(^|/)_*(test_?)?(data|fixtures?|cases|inputs?|resources|samples?|snapshots|ui|invalid)_*/")
_MARKER = re.compile(r"(<{7}|>{7})( |$)")
_WITH_COMMENTS = ("[jt]sconfig*.json", ".vscode/", ".devcontainer/", "devcontainer.json", ".*rc.json", "deno.json")
_STRING_OR_EXTRA = re.compile(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/')
_TEMPLATE = re.compile(rb"(?<!\$)\{\{|\{%|<%")
_RUFF = ("--isolated", "--no-cache", "--ignore-noqa", "--target-version=py314", "--select=F821,F701,F702,F706,F707")
_TYPESCRIPT = """
const [, file] = process.argv, text = fs.readFileSync(file, "utf8");
try { process.exit(require("typescript").createSourceFile(file, text, 99).parseDiagnostics.length); } catch {}
require("esbuild").transformSync(text, { loader: file.endsWith("x") ? "tsx" : "ts" });
"""
_PARSERS = {
    (".js", ".mjs", ".cjs"): ("node", "--check"),
    (".ts", ".mts", ".cts", ".tsx", ".jsx"): ("node", "-e", _TYPESCRIPT),
    (".go",): ("gofmt", "-e"),
    (".rs",): ("rustfmt", "--edition=2024", "--emit=stdout"),
}
_BROWSERS = r"\b(window|document|navigator|self)\.[a-z]|\"(react|vue|svelte|nuxt|wrangler|lib)\": "

Fault = tuple[int, str]


def malformed_findings(executor: Executor, patch: Patch) -> Iterator[Finding]:
    files = [
        file
        for file in with_moves_followed(patch.files)
        if file.new and file.new.mode != SYMLINK and b"\0" not in file.after[:8000] and "{{" not in file.path
    ]
    files = [file for file in files if not _is_a_sample(file)]
    in_python = _python_faults(patch, [file for file in files if file.path.endswith((".py", ".pyi"))])
    for file in files:
        faults = [*_markers(file)] or [
            *in_python.get(file.path, ()),
            *_data_faults(file),
            *_code_faults(executor, patch, file),
        ]
        yield from (Finding("static", "malformed", words, path=file.path, line=line) for line, words in faults[:5])


def _is_a_sample(file: FileChange) -> bool:
    """Whether it is test input, which may be broken on purpose. An existing data file must still parse."""
    is_code = file.path.endswith(CODE_SUFFIXES)
    if matches(file.path, TEST_FOLDERS):
        return bool(_SAMPLES.search(file.path)) if is_code else not file.old
    return bool(not file.old and "fixture" in file.path and _SAMPLES.search(file.path))


def _markers(file: FileChange) -> Iterator[Fault]:
    found = [number for number, text in file.added.items() if _MARKER.match(text)]
    if not found or any(map(_MARKER.match, text_of(file.before).splitlines())):
        return
    # Markers are fine inside a string in a test about conflicts, or inside a code block in a page about them.
    above = text_of(file.after).splitlines()[: found[0]]
    root = parse(file.path, file.after) if re.search(rb"(?i)conflict|merge", file.after) else None
    in_string = root and any(token.is_string and token.line <= found[0] <= token.last_line for token in root.tokens)
    fences = sum(row.startswith("```") for row in above)
    in_block = file.path.endswith(".md") and b"onflict" in file.after and fences % 2
    if not (in_string or in_block):
        yield found[0], f"a conflict marker is left: {file.added[found[0]][:60]}"


def _data_faults(file: FileChange) -> Iterator[Fault]:
    is_new_template = not file.old and _TEMPLATE.search(file.after) and "templates/" in file.path
    if not is_new_template and (fault := _data_fault(file.path, file.after)):
        yield from [] if file.before.strip() and _data_fault(file.path, file.before) else [fault]


def _data_fault(path: str, content: bytes) -> Fault | None:
    kind = posixpath.splitext(path)[1][1:].upper().replace("YML", "YAML")
    try:
        if kind == "JSON" and matches(path, _WITH_COMMENTS):
            bare = _STRING_OR_EXTRA.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text_of(content))
            json.loads(re.sub(r",(?=\s*[]}])", "", bare))
        elif kind == "JSON":
            json.loads(content)
        elif kind == "TOML":
            tomllib.loads(text_of(content))
        elif kind == "YAML":
            list(yaml.compose_all(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        lines = re.findall(r"line (\d+)", str(error))
        return int(lines[-1]) if lines else 0, f"this is not valid {kind}: {' '.join(str(error).split())[:200]}"
    return None


def _python_faults(patch: Patch, files: Sequence[FileChange]) -> dict[str, list[Fault]]:
    if not files:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(files):
            for side, content in (("old", file.before), ("new", file.after)):
                Path(folder, f"{side}{number}{Path(file.path).suffix}").write_bytes(content)
        command = [find_ruff_bin(), "check", *_RUFF, "--no-respect-gitignore", "--output-format=json", "."]
        report = json.loads(subprocess.run(command, cwd=folder, env={}, capture_output=True).stdout)
    found: dict[str, list[Fault]] = {}
    for item in (item for item in report if item["code"] != "E902"):  # ruff reads UTF-8 only
        words = item["message"] if item["code"] == "F821" else f"syntax error: {item['message']}"
        found.setdefault(Path(item["filename"]).stem, []).append((item["location"]["row"], words))

    def is_new(words: str, old: list[Fault]) -> bool:
        if name := re.match(r"Undefined name `(\w+)`", words):
            # Some names are put among the built-ins while the program runs.
            is_given = patch.store.grep(patch.change.before, rf"builtins.*\b{name[1]}\b")
            return not is_given and all(words != other for _, other in old)
        return not any(other.startswith("syntax") for _, other in old)

    # Code that has moved into a new file may bring its undefined names along.
    olds = [found.get(f"old{number}", []) for number in range(len(files))]
    undefined_before = [fault for faults in olds for fault in faults if fault[1].startswith("Undefined")]
    new = {}
    for number, (file, old) in enumerate(zip(files, olds, strict=True)):
        known = old if file.old else undefined_before
        new[file.path] = [fault for fault in found.get(f"new{number}", ()) if is_new(fault[1], known)]
    return new


def _code_faults(executor: Executor, patch: Patch, file: FileChange) -> Iterator[Fault]:
    parser = next((argv for suffixes, argv in _PARSERS.items() if file.path.endswith(suffixes)), None)
    if not (parser and (root := parse(file.path, file.after))):
        return
    if line := line_of_fault(file.path, file.after):
        # Our grammars can be older than the language, so its own parser has the last word.
        own_parser = [*parser, f"./{posixpath.basename(file.path)}"]
        if not (line_of_fault(file.path, file.before) or _succeeds(executor, patch, file, own_parser)):
            yield line, "syntax error"
    elif file.path.endswith(SCRIPT_SUFFIXES) and not patch.contract.is_test_or_config(file.path):
        old = _unbound_calls(parse(file.path, file.before))
        for name, line in _unbound_calls(root).items():
            if name not in old and not _may_be_global(executor, patch, file, name):
                yield line, f"Undefined name `{name}`"


def _may_be_global(executor: Executor, patch: Patch, file: FileChange, name: str) -> bool:
    """We can ask Node.js for its globals. We do not know a browser's, so in browser code any name may be one."""
    declared = rf"{_BROWSERS}|(global\w*\.|declare .*|globals?:? .*){re.escape(name)}\b"
    in_node = ["node", "-e", "process.exit(+!(process.argv[1] in globalThis))", name]
    return bool(patch.store.grep(patch.change.after, declared)) or _succeeds(executor, patch, file, in_node)


def _unbound_calls(root: Node | None) -> dict[str, int]:
    """The names that a module calls but never defines or imports, each with a line number."""
    if not root or not {"import", "export", "require", "exports"} & {token.text for token in root.tokens}:
        return {}
    callees = (
        node.child("function", "constructor")
        for node in root.walk()
        if node.kind in ("call_expression", "new_expression")
    )
    called = {callee for callee in callees if callee and callee.kind == "identifier"}
    others = {token.text for token in root.tokens if token not in called and token.kind != "property_identifier"}
    return {callee.text: callee.line for callee in called if callee.text not in others and callee.text != "require"}


def _succeeds(executor: Executor, patch: Patch, file: FileChange, argv: Sequence[str]) -> bool:
    with executor.open(patch.change.after) as snapshot:
        folder = posixpath.dirname(file.path) or "."
        return snapshot.run(argv, folder, snapshot.layout.scratch / "log", timeout=60).code == 0
