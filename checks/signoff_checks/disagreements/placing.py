"""Puts the test for a chosen outcome into the project, beside the tests that called the function, and tries it."""

import ast
import itertools
import re
import shlex
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from signoff_checks.check_runner import CheckRunner
from signoff_checks.disagreements.report import Disagreement, Outcome
from signoff_checks.errors import SignoffError
from signoff_checks.execution.executor import Executor
from signoff_checks.goal import Goal
from signoff_checks.limits import CALL_SECONDS
from signoff_checks.policy.existing_tests import alters_tests
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import Case
from signoff_checks.syntax.nodes import parse_python
from signoff_checks.trees.change import FILE, Entry
from signoff_checks.words import counted, snake_case

_RUFF_SECONDS = 30
_TEST_SECONDS = 3 * CALL_SECONDS  # the other side may hang


def with_test(
    goal: Goal, runner_for: Callable[[str], CheckRunner], tree: str, disagreement: Disagreement, side: int
) -> str:
    outcome, check = disagreement.outcomes[side], next((c for c in goal.checks if c.name == disagreement.check), None)
    if not (outcome.test and check):
        raise _refusal(outcome.why or f"the check `{disagreement.check}` is gone")
    check = replace(check, spec=check.spec.model_copy(update={"test_timeout_seconds": _TEST_SECONDS}))
    trees, path = (disagreement.trees[side], disagreement.trees[1 - side]), disagreement.test_path
    runners = {each: runner_for(each) for each in (tree, *trees)}
    added = {each: _added(runner.executor, each, disagreement, outcome) for each, runner in runners.items()}

    def tried(each: str) -> Case:
        snapshot, name = added[each]
        with runners[each].unobserved() as quiet:
            result = quiet.run(check, snapshot, "comparison", RunOptions({f"{path}::{name}": path}))
        found = (case for test, case in result.cases.items() if test.endswith(f"::{name}") or case.phase == "collect")
        return next(found, Case("not_run", result.problem or f"{check.name} does not run it"))

    chosen, other = runners[tree].each(lambda: tried(trees[0]), lambda: tried(trees[1]))
    if not chosen.green:
        raise _refusal(f"among the project's tests it does not pass on the chosen patch ({chosen.message[:200]})")
    if not other.red:
        raise _refusal("among the project's tests it does not fail on the other patch")
    return added[tree][0]


def _refusal(why: str) -> SignoffError:
    return SignoffError(f"No test was written: {why}.")


def _added(executor: Executor, tree: str, disagreement: Disagreement, outcome: Outcome) -> tuple[str, str]:
    """The snapshot with the test, and the test's name in its file."""
    store, path = executor.store, disagreement.test_path
    old = store.read(tree, path) or b""
    text, module = old.decode(errors="replace"), parse_python(old)
    if not module or text.encode() != old:
        raise _refusal(f"{path} cannot be read as Python in UTF-8")
    file = _TestFile(text, module)
    tabs = """ --config 'format.indent-style="tab"'""" * ("\n\t" in text)
    name, code, imports = file.new_test(disagreement, outcome)
    with executor.open(tree) as snapshot:

        def ruff(words: str, text: str) -> str:
            """With the project's own settings. It gives the text back unchanged if it fails."""
            given, taken, log = (snapshot.layout.scratch / name for name in ("given", "taken", "log"))
            given.write_bytes(text.encode())
            files = f"--stdin-filename {shlex.quote(f'./{path}')} <{shlex.quote(str(given))} >{shlex.quote(str(taken))}"
            ended = snapshot.run(["/bin/sh", "-c", f"ruff {words} --no-cache {files}"], ".", log, _RUFF_SECONDS)
            return (ended.code == 0 and taken.read_bytes().decode()) or text

        new = file.with_code(imports, ruff(f"format{tabs}", code).replace("\r\n", "\n"), disagreement.beside)
        sort = "check --select I001 --fix-only"
        is_sorted = imports and ruff(sort, file.text) == file.text
        content = (ruff(sort, new) if is_sorted else new).encode()
    if old and alters_tests(path, old, content):
        raise _refusal(f"adding it to {path} could affect the tests that are there")
    entry = store.entries(tree).get(path)
    return store.edit(tree, {path: Entry(entry.mode if entry else FILE, store.put(content))}), name


@dataclass(frozen=True)
class _TestFile:
    text: str
    module: ast.Module

    def has(self, word: str) -> bool:
        return bool(re.search(rf"(?<![\w.]){re.escape(word)}\b", self.text))

    def has_call(self, name: str) -> bool:
        return any(isinstance(node, ast.Call) and ast.unparse(node.func) == name for node in ast.walk(self.module))

    def new_test(self, disagreement: Disagreement, outcome: Outcome) -> tuple[str, str, list[str]]:
        """Its name, its code, and the imports that the file needs for it."""
        body = parse_python(outcome.test.encode())
        assert body
        needed = [*outcome.imports, *([("unittest", "")] if disagreement.is_unittest else [])]
        at_hand = {name: self._spelling(name, module) for name, module in needed}
        for node in ast.walk(body):
            if isinstance(node, ast.Name):
                node.id = at_hand.get(node.id) or node.id
        top, local = list[str](), list[str]()
        for name, module in (pair for pair in needed if not at_hand[pair[0]]):
            line = f"from {module} import {name}" if module else f"import {name}"
            if not re.fullmatch(r"(from [\w.]+ )?import \w+", line):
                raise _refusal(f"{name!r} cannot be imported")
            (top if name == "unittest" or (self._imports_come_first and not self.has(name)) else local).append(line)
        code = textwrap.indent("\n".join([*local, *[""] * bool(local), ast.unparse(body)]), "    ")
        name = self._fresh(_name(disagreement, outcome), "_")
        if not disagreement.is_unittest:
            return name, f"def {name}():\n{code}\n", top
        owner = self._fresh(name.title().replace("_", ""), "")
        method = textwrap.indent(f"def {name}(self):\n{code}\n", "    ")
        return f"{owner}::{name}", f"class {owner}({at_hand['unittest'] or 'unittest'}.TestCase):\n{method}", top

    def _fresh(self, name: str, joint: str) -> str:
        names = itertools.chain([name], (f"{name}{joint}{number}" for number in itertools.count(2)))
        return next(name for name in names if not self.has(name))

    def _spelling(self, name: str, module: str) -> str:
        """How the file's own imports reach a name. Empty if they do not."""
        for bound, origin in self._imported():
            package, _, last = origin.rpartition(".")
            is_exported = last == name and module and (not package or f"{module}.".startswith(f"{package}."))
            if origin == f"{module}.{name}".lstrip(".") or (is_exported and origin != module and package):
                return bound
            if origin == module and not self.has_call(bound):  # a package may export a function under its module's name
                return f"{bound}.{name}"
        is_own = any(
            isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name for node in self.module.body
        )
        return name if is_own and "test" in module else ""

    def _imported(self) -> Iterator[tuple[str, str]]:
        for node in self.module.body:
            if isinstance(node, ast.Import):
                yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)

    @property
    def _head(self) -> list[ast.stmt]:
        """The docstring and the imports that the file starts with."""
        prose = int(ast.get_docstring(self.module) is not None)
        return [*self.module.body[:prose], *itertools.takewhile(_is_import, self.module.body[prose:])]

    @property
    def _imports_come_first(self) -> bool:
        """Otherwise the file may have to prepare for them, as by changing `sys.path`."""
        return not any(map(_is_import, self.module.body[len(self._head) :]))

    def with_code(self, imports: list[str], code: str, beside: str) -> str:
        rows, body = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", self.text), self.module.body
        newline = "\r\n" if "\r\n" in self.text else "\n"
        last = [node for node in body if not (isinstance(node, ast.If) and "__name__" in ast.dump(node.test))][-1:]
        after = next(iter([node for node in body if getattr(node, "name", None) == beside] or last), None)
        at, head = (after and after.end_lineno) or len(rows), (self._head and self._head[-1].end_lineno) or 0
        rows[-1:] = [row if row.endswith(("\r", "\n")) else row + newline for row in rows[-1:]]
        rows.insert(at, ("\n\n" * bool(rows or imports) + code).replace("\n", newline))
        rows.insert(head, "".join(line + newline for line in imports))
        return "".join(rows)


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _name(disagreement: Disagreement, outcome: Outcome) -> str:
    """Such as `test_split_with_100_and_3`, or `test_mean_with_empty_list_raises`."""
    last = (parse_python(disagreement.call.encode()) or ast.Module([], [])).body[-1:]
    call = next((node.value for node in last if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)), None)
    words = [_in_a_word(value) for value in call.args] if call else []
    words += [f"{given.arg}_{_in_a_word(given.value)}" for given in call.keywords] if call else []
    given = f"_with_{'_and_'.join(words[:3])}" if words else ""
    name = f"test_{snake_case(disagreement.function.replace('.', '_'))}{given}"
    name = re.sub(r"[^a-z0-9]+", "_", name.lower())
    name = name if len(name) <= 60 else name[:61].rpartition("_")[0].removesuffix("_and")
    return name.rstrip("_") + "_raises" * outcome.text.startswith("raises ")


def _in_a_word(value: ast.expr) -> str:
    match value:
        case ast.Constant(str() as text):
            is_word = text.isascii() and text.isalnum() and len(text) <= 10
            return text if is_word else "empty_text" if not text else "blank_text" if text.isspace() else "text"
        case ast.Constant(bytes()):
            return "bytes"
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return counted(len(items), "item") if items else f"empty_{type(value).__name__}"
        case ast.Dict(keys):
            return counted(len(keys), "key") if keys else "empty_dict"
        case ast.Call(func):
            return snake_case(ast.unparse(func))
    return ast.unparse(value).replace("-", "minus_")
