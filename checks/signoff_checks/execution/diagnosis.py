"""Tells a failure that the surroundings caused from a bug, and names the grant that would mend it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from signoff_checks.execution.environment import is_dotenv, read_dotenv
from signoff_checks.execution.executor import INHERITED, Executor
from signoff_checks.execution.grants import MODEL_KEY
from signoff_checks.execution.packages import missing_package

_UNSET = re.compile(
    r"KeyError: ['\"]([A-Z]\w+)['\"]|\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b.{0,40}(?:not set|unset|missing|not found|required)"
    r"|(?i:set the|missing|variable|requires?) ['\"`]?([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b"
)
_NO_NETWORK = re.compile(r"Network is unreachable|failure in name resolution|EAI_AGAIN|ENETUNREACH|Name or service not")
_REFUSED = re.compile(r"Connection refused|ECONNREFUSED|could not connect to server|connection to server.*failed")
_PATH = re.compile(r"""["'](/[^"'\n]+)["']""")
_TOOLCHAIN_FAULTS = {
    r"disabled by GOPROXY=off|go: download(ing)? go1.*|go\.mod requires go >=": (
        "Run `go mod download` in your checkout, with the Go version that go.mod asks for, and try again."
    ),
    r"--offline was specified|you're using offline mode|attempting to make an HTTP request|failed to download": (
        "Run `cargo fetch` in your checkout, and try again."
    ),
    r"rustup could not choose|toolchain '.*' is not installed|requires rustc \d": (
        "Install the Rust toolchain that the project asks for, and try again."
    ),
    r"linker `.*` not found|C compiler \".*\" not found": "Install a C compiler, and try again.",
}


@dataclass(frozen=True)
class Cause:
    what: str
    grant: str = ""
    is_certain: bool = False
    """No patch is to blame for it, even if only the patch meets it."""

    def __str__(self) -> str:
        return f"{self.what}. Allow it with --grant {self.grant}." if self.grant else self.what


def diagnose(executor: Executor, tree: str, message: str, detail: str, *, in_setup: bool) -> Cause | None:
    """Outside a test's set-up, only a cause that can be confirmed on this machine counts."""
    errors = "\n".join([message, *(re.findall(r"(?m)^E .*", detail) or [detail])])
    return (
        _package(executor, tree, errors)
        or _variable(executor, errors, detail, in_setup)
        or _hidden_file(executor, errors, detail)
        or _connection(executor, errors, detail, in_setup)
    )


def _package(executor: Executor, tree: str, errors: str) -> Cause | None:
    for pattern, remedy in _TOOLCHAIN_FAULTS.items():
        if found := re.search(rf".*(?:{pattern}).*", errors):
            return Cause(f"{found[0].strip()[:200]}. {remedy}", is_certain=True)
    missing = missing_package(executor, tree, errors)
    return Cause(missing[0], is_certain=missing[1]) if missing else None


def _variable(executor: Executor, errors: str, detail: str, in_setup: bool) -> Cause | None:
    files = [path for path in executor.environment.withheld if is_dotenv(path)]
    for found in _UNSET.finditer(errors):
        name = found[1] or found[2] or found[3]
        given = name in os.environ and (f"env:{name}" in executor.grants or name in INHERITED)
        if given or (found[1] and not re.search(r"environ|getenv", detail)):  # any dictionary raises KeyError
            continue
        if name in os.environ and name != MODEL_KEY:
            return Cause(f"the tests need the environment variable {name}, which checks are not given", f"env:{name}")
        for path in files:
            if name in read_dotenv(executor.checkout.root / path):
                return Cause(f"the tests need {name} from {path}, which checks are not given", "dotenv")
        if in_setup and re.search(r"environ|getenv", detail):
            return Cause(f"the tests need the environment variable {name}, which is not set; export it", f"env:{name}")
    return None


def _hidden_file(executor: Executor, errors: str, detail: str) -> Cause | None:
    if not re.search(r"No such file|ENOENT|not found|does not exist", errors):
        return None
    for path in executor.environment.withheld:
        if re.search(rf"{re.escape(Path(path).name)}(?![\w.])", errors):
            return Cause(
                f"the tests read {path}, which checks are not given",
                "dotenv" if is_dotenv(path) else f"read:{path}",
            )
    if executor.sandboxed:
        # Python does not say which socket it missed, so those are looked for in the whole traceback.
        for name in _PATH.findall(detail + errors):
            if os.access(name, os.F_OK) and Path(name).is_socket():
                return Cause(f"the tests connect to {name}, which the sandbox hides", f"socket:{name}")
        for name in re.findall(r"(?:No such file or directory|ENOENT)[^/\n]*'(/[^'\n]+)'", errors):
            if os.access(name, os.F_OK) and not Path(name).is_relative_to(executor.checkout.root):
                return Cause(f"the tests read {name}, which the sandbox hides", f"read:{name}")
    return None


def _connection(executor: Executor, errors: str, detail: str, in_setup: bool) -> Cause | None:
    cut_off = executor.sandboxed and "network" not in executor.grants
    if cut_off and _NO_NETWORK.search(errors):
        return Cause("the tests use the network, which the sandbox cuts off", "network")
    if not _REFUSED.search(errors):
        return None
    if cut_off and (in_setup or _listening_ports() & set(re.findall(r"\b\d{4,5}\b", detail + errors))):
        return Cause(
            "the tests connect to a service, which has to be running and which the sandbox cuts off",
            "network",
        )
    return Cause("the tests cannot reach a service that they need. Start it and try again.") if in_setup else None


def _listening_ports() -> set[str]:
    tables = [table for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if table.exists()]
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    return {str(int(row[1].rpartition(":")[2], 16)) for row in rows if row[3] == "0A"}
