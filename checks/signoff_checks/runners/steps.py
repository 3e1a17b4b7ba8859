"""Splits a check's command into the programs that it runs, also behind `npm run`, so that each can be read alone."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

_TOKEN = re.compile(
    r"(?P<blank>[ \t]+|\\\n|#.*|2>&1)|(?P<then>&&|[;\n])|(?P<pipe>\|(?![|&])|\d?>>?(?!&)|<(?!<))"
    r"""|(?P<word>(?:[^\s'"\\;&|<>()`]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)|(?P<other>.)""",
)
# Shell keywords, and built-ins that affect later commands. A command with one of these is not split.
_SHELLS_OWN = re.compile(
    r"if|for|while|until|case|function|[{!.]|source|set|cd|export|unset|exit|exec|eval|trap|alias|pushd|u(mask|limit)"
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_RUNS_NOTHING = {"echo", "printf", "grep", "rm", "mkdir", "cat", "cp", "mv", "ls", "touch", "test", "which", "command"}
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_DEEPEST_SCRIPT = 8


@dataclass(frozen=True)
class Step:
    argv: tuple[str, ...]
    cwd: str
    """From the repository's root."""
    script: str = ""
    """Its text, if it needs a shell to run. `argv` is then only its words."""
    expanded: dict[str, str] = field(default_factory=dict)
    """The words that the shell has to expand, each as it was written."""
    variables: tuple[str, ...] = ()
    """Assignments, as written."""
    may_fail: bool = False
    """A `;` follows it."""
    npm_script: str = ""
    """The name of the script in package.json that it is part of."""

    def __str__(self) -> str:
        return self.script or " ".join(self.expanded.get(word) or shlex.quote(word) for word in self.argv)

    @property
    def is_a_lint(self) -> bool:
        """Judged by its npm script's name. Later steps do not depend on a linter, as they might on a build."""
        called = script_called(self.argv)
        return bool(re.search("lint|format|type", called[0] if called else self.npm_script))

    def find(self, *words: str) -> int | None:
        """Where these words start the program itself, behind `uv run`, `npx`, `python -m` or the like."""
        names = [re.sub(r"\.[cm]?js$", "", posixpath.basename(word)) for word in self.argv]
        for n in range(len(names)) if names[0] not in _RUNS_NOTHING or self.script else ():
            if names[n] in ("install", "add") and not self.script:
                return None
            if names[n] in PACKAGE_MANAGERS and names[n + 1 : n + 2] == ["run"] and not self.script:
                return None
            if tuple(names[n : n + len(words)]) == words:
                return n
        return None


def needs_shell(command: str) -> bool:
    unquoted = re.sub(r"'[^']*'|\"[^\"$`]*\"", "", command)
    return bool(re.search(r"[|&;<>()$`*?~\n]|^\w+=|^(exit|cd|\.|source)\b", unquoted))


def argv_of(command: str) -> list[str]:
    """A command of several lines stops at the first line that fails, as in CI."""
    return ["/bin/sh", "-ec" if "\n" in command else "-c", command] if needs_shell(command) else words_of(command)


def words_of(command: str) -> list[str]:
    return [shlex.split(found[0])[0] for found in _TOKEN.finditer(command) if found.lastgroup == "word"]


def steps_of(
    command: str, cwd: str, read: Callable[[str], bytes | None], is_known: Callable[[Step], bool]
) -> list[Step]:
    """`read` gives a file of the snapshot. An npm script is expanded if it has several steps or a known tool."""

    def opened(step: Step, depth: int) -> list[Step]:
        inner = [deep for one in _behind_npm(step, read) for deep in opened(one, depth - 1)] if depth else []
        is_plain = inner and not any(one.script for one in inner)
        return inner if is_plain and (len(inner) > 1 or is_known(inner[0])) else [step]

    return [inner for step in _split(command, cwd) for inner in opened(step, _DEEPEST_SCRIPT)]


def _split(command: str, cwd: str) -> list[Step]:
    whole = [Step(tuple(words_of(command)) or ("sh",), cwd, command)]
    steps: list[Step] = []
    exported: tuple[str, ...] = ()
    if any(found.lastgroup == "other" for found in _TOKEN.finditer(command)) or re.search(r"\$[?!(]", command):
        return whole
    for tokens, ending in _commands(command):
        written = [token[0] for token in tokens]
        count = next((n for n, word in enumerate(written) if not _ASSIGNMENT.match(word)), len(written))
        match written:
            case ["set", option] if re.fullmatch(r"-[eux]+", option):
                pass
            case ["cd", folder] if not re.search(r"[$*?~]|^[-/]", folder):
                cwd = posixpath.normpath(posixpath.join(cwd, *words_of(folder)))
            case ["export", *assignments] if all(_ASSIGNMENT.match(word) and "$" not in word for word in assignments):
                exported += tuple(assignments)
            case _ if count == len(written) or _SHELLS_OWN.fullmatch(written[count]):
                return whole
            case _ if any(token.lastgroup == "pipe" for token in tokens):
                text = command[tokens[0].start() : tokens[-1].end()]
                steps.append(
                    Step(tuple(words_of(text)) or ("sh",), cwd, text, variables=exported, may_fail=ending == ";")
                )
            case _:
                words = {word: shlex.split(word)[0] for word in written[count:]}
                expanded = {plain: word for word, plain in words.items() if needs_shell(f": {word}")}
                argv, variables = tuple(words[word] for word in written[count:]), (*exported, *written[:count])
                steps.append(Step(argv, cwd, "", expanded, variables, may_fail=ending == ";"))
    return [*steps[:-1], replace(steps[-1], may_fail=False)] if steps else whole


def _commands(command: str) -> Iterator[tuple[list[re.Match[str]], str]]:
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(command + "\n"):
        if token.lastgroup == "then" and tokens and tokens[-1][0] != "|":
            yield tokens, token[0]
            tokens = []
        elif token.lastgroup in ("word", "pipe"):
            tokens.append(token)


def package_json(content: bytes | None) -> dict[str, Any]:
    """Empty if there is none. npm will say what is wrong with a broken one."""
    try:
        manifest = dict(json.loads(content or b"{}"))
        return manifest | {"scripts": {name: str(text) for name, text in dict(manifest.get("scripts", {})).items()}}
    except (ValueError, TypeError):
        return {"scripts": {"test": ""}}


def script_called(argv: Sequence[str]) -> tuple[str, Sequence[str]] | None:
    """The name of the script that a command runs, with the arguments for it."""
    words = [word for n, word in enumerate(argv) if word not in ("-s", "--silent") or "--" in argv[:n]]
    match words:
        case ["npm", "run" | "run-script", name, *rest] | ["npm", "test" as name, *rest]:
            return (name, rest[1:]) if rest[:1] in ([], ["--"]) else None
        case ["pnpm" | "yarn", "run", name, *rest] | ["pnpm" | "yarn", name, *rest]:
            return name, [word for word in rest if word != "--"]
    return None


def _behind_npm(step: Step, read: Callable[[str], bytes | None]) -> Iterator[Step]:
    if step.script or not (called := script_called(step.argv)):
        return
    manifest, (name, arguments) = package_json(read(posixpath.normpath(f"{step.cwd}/package.json"))), called
    if not manifest["scripts"].get(name):
        return
    told = {"lifecycle_event": name, "package_name": manifest.get("name"), "package_version": manifest.get("version")}
    variables = (*step.variables, *(f"npm_{key}={shlex.quote(str(value))}" for key, value in told.items() if value))
    for script, more in ((f"pre{name}", ""), (name, shlex.join(arguments)), (f"post{name}", "")):
        if text := manifest["scripts"].get(script):
            for inner in _split(f"{text} {more}", step.cwd):
                yield replace(inner, variables=(*variables, *inner.variables), npm_script=script)
