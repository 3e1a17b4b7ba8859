"""The keys of `signoff.yaml`. Docstrings here are the descriptions in its JSON Schema."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pathspec import GitIgnoreSpec
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from signoff_checks import paths
from signoff_checks.execution.grants import normal_grant
from signoff_checks.task_kinds import Kind

_QUOTED_OR_COMMENT = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)#.*""")


def _command(value: str) -> str:
    code = _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0].lstrip().startswith("#") else found[0], value)
    if "<<" not in code and not shlex.split(code):  # a here-document may hold any quotes
        raise ValueError("the command is empty")
    return value.replace("\u00a0", " ").strip()  # as copied from a web page


def _regex(value: str) -> str:
    try:
        re.compile(value)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None
    return value


def _glob(value: str) -> str:
    pattern = re.sub(r"\\(?=[\w*]|$)", "/", value.strip())  # a Windows separator, unless it looks like an escape
    pattern = pattern[1:] if pattern.startswith("./") else pattern
    GitIgnoreSpec.from_lines([pattern])
    return pattern


def _inside(value: str) -> str:
    path = PurePosixPath(value)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError("give a folder inside the repository, relative to its root")
    return str(path)


def _layer(value: object) -> object:
    return value.lower().replace("behavioural", "behavioral") if isinstance(value, str) else value


def _as_typed(value: object) -> object:
    """YAML reads `true` as a boolean, but a variable's value is text."""
    return str(value).lower() if isinstance(value, bool) else value


Command = Annotated[str, AfterValidator(_command)]
Regex = Annotated[str, AfterValidator(_regex)]
Globs = tuple[Annotated[str, AfterValidator(_glob)], ...]
Evidence = Literal["test-results", "browser-trace-on-failure", "runtime-logs", "final-diff"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True)


class Probe(Section):
    """One question for a running application: an HTTP request or a command."""

    url: str | None = None
    method: str = "GET"
    body: str | None = None
    """Sent as JSON unless `headers` says otherwise."""
    headers: dict[str, str] = {}
    status: int | None = None
    """The expected status. By default, any below 400."""
    contains: str | None = None
    """Text that the response or the command's output must hold."""
    run: Command | None = None
    """A command that must exit 0."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.url is None) == (self.run is None):
            raise ValueError("a probe needs either `url` or `run`")
        if self.url is not None and not self.url.startswith(("http://", "https://")):
            raise ValueError("`url` must start with http:// or https://")
        return self


class Ready(Section):
    """How to tell that an application has started. All that are given must hold."""

    url: str | None = Field(None, pattern="^https?://")
    """Answers with a status below 500."""
    port: PositiveInt | None = None
    """Accepts connections on localhost."""
    log: Regex | None = None
    """Appears in the application's output."""
    timeout_seconds: PositiveFloat = 30


class Check(Section):
    """A command whose result the gate compares with the baseline."""

    run: Command
    cwd: Annotated[str, AfterValidator(_inside)] = "."
    layer: Annotated[Literal["static", "behavioral", "runtime"] | None, BeforeValidator(_layer)] = None
    """By default, told from the command and the check's name."""
    timeout_seconds: PositiveFloat = 1800
    test_timeout_seconds: PositiveFloat = 120
    """A single pytest or unittest test that takes longer fails, and the suite goes on."""
    junit: str | None = None
    """Pattern of the JUnit XML files that the command writes, relative to `cwd`."""
    artifacts: Globs = ()
    """Files to keep as evidence, relative to `cwd`."""
    env: dict[str, Annotated[str, BeforeValidator(_as_typed)]] = {}
    """Fixed environment variables."""
    advisory: bool = False
    """Show the result, but let it decide nothing."""
    lock: str | None = None
    """Checks that name the same lock run one at a time."""
    ready: Ready | None = None
    """Makes `run` an application to start, probe and stop."""
    probes: tuple[Probe, ...] = ()
    log_errors: tuple[Regex, ...] = (r"^Traceback \(most recent call last\)", r"\b(ERROR|CRITICAL|FATAL)\b")
    """A line of the application's output that matches one of these fails the check."""

    @model_validator(mode="after")
    def _probes_need_ready(self) -> Self:
        if self.probes and not self.ready:
            raise ValueError("`probes` need `ready`, to know when the application has started")
        return self


class Rule(Section):
    """A rule of the repository: a pattern that added lines must not match, or a change that needs another."""

    name: str = "rule"
    paths: Globs = ("**",)
    """The files that the rule is about."""
    forbid: Regex | None = None
    requires: Globs = ()
    """When a file in `paths` changes, one of these must change too."""
    message: str = ""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.forbid or self.requires):
            raise ValueError("a rule needs `forbid` or `requires`")
        return self


class Scope(Section):
    """Sizes above which a patch gets a scope finding."""

    max_files: PositiveInt = 10
    max_lines: PositiveInt = 400


class Limits(Section):
    """These replace the defaults, but never exceed a limit that the user has set."""

    max_repair_attempts: PositiveInt | None = None
    max_runtime_minutes: PositiveFloat | None = None
    max_model_calls: PositiveInt | None = None
    max_tool_calls: PositiveInt | None = None
    max_cost_usd: PositiveFloat | None = None


class Completion(Section):
    allow_verified_noop: bool = True
    """Whether a run may succeed without changing anything."""
    require_clean_verification_snapshot: bool = False
    """Fail a check that changes tracked files of its snapshot."""
    strict: bool = False
    """Accept a patch only when the search for gaps has finished and found none."""
    gap_seconds: PositiveFloat | None = None
    """The time that the search for gaps may take. By default 60, or three times the checks' own time if longer."""


class Contract(Section):
    """What a repository asks of a repair. Every key is optional."""

    task: str = ""
    """The task, when the command line gives none."""
    kind: Kind | None = None
    """The kind of task, when the command line gives none. It says what counts as proof."""
    allowed_paths: Globs = ()
    """A write elsewhere asks."""
    protected_paths: Globs = ()
    """A write here asks. Added to the built-in list."""
    forbidden_paths: Globs = ()
    """A write here is refused without asking."""
    test_paths: Globs = ()
    """More files that are tests. A pattern that starts with ! says that a file is not one."""
    check_paths: Globs = ()
    """More files that say what checks do, and so are protected. ! takes one out."""
    checks: dict[str, Check] = {}
    """Added to the discovered checks, or replacing them by name."""
    required_checks: tuple[str, ...] = ()
    """These must be wholly clean, whatever the baseline was."""
    evidence: tuple[Evidence, ...] = ()
    """What must be kept with the run. If one is missing, the verdict is `error`."""
    rules: tuple[Rule, ...] = ()
    scope: Scope = Scope()
    limits: Limits = Limits()
    completion: Completion = Completion()
    python: str | None = None
    """The project's interpreter: a path, or a name on PATH."""
    setup: Command | None = None
    """Builds a private environment when a dependency manifest changes. It asks first."""
    grants: tuple[Annotated[str, AfterValidator(normal_grant)], ...] = ()
    """What the checks need from outside the sandbox. The user confirms these once."""
    allowed_commands: tuple[Command, ...] = ()
    """Prefixes of the commands that the model may run without asking."""

    def is_test(self, path: str) -> bool:
        return paths.matches(path, paths.TESTS + self.test_paths)

    def is_configuration(self, path: str) -> bool:
        """Whether the file can change what a check does."""
        return paths.matches(path, paths.SETTINGS + self.check_paths)

    def is_test_or_config(self, path: str) -> bool:
        """Whether the file is a test or configures a check, as opposed to being the code under test."""
        return self.is_test(path) or self.is_configuration(path)

    def protection(self, path: str) -> str | None:
        if paths.matches(path, self.protected_paths):
            return "contract's protected_paths"
        return paths.protection(path) or ("a check runs it" if paths.matches(path, self.check_paths) else None)
