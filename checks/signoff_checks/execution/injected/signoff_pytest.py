"""The pytest plugin: reports each test, limits its time, and adds a canary (a test that must fail).

It runs in the project's interpreter.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import gc
import io
import os
import sys
import zlib
from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import Any

import pytest
from signoff_report import OPTIONS, Report, keep_from_children

_MOST_TO_REHEARSE_AMONG = 1000  # collecting more tests than this takes longer than starting again for a few

gc.freeze()  # pytest's own objects, which it would search for garbage several times on its way out


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    if OPTIONS in os.environ:
        # Every test has to run, whatever the project's options say.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        for option in ("stepwise", "stepwise_skip", "stepwise_reset", "lf", "testmon"):
            setattr(config.option, option, False)
        config.pluginmanager.register(Reporter(config), "signoff-reporter")


class Reporter:
    def __init__(self, config: Any) -> None:
        self.config, self.report = config, Report()
        self.options = self.report.options
        self.is_worker = hasattr(config, "workerinput")  # under xdist, the controller gets the outcomes
        self.failed_at: dict[str, int] = {}
        self.session: Any = None
        if self.options["watch_lines"] and (coverage := config.pluginmanager.get_plugin("_cov")):
            coverage.options.cov_fail_under = 0  # of pytest-cov, which would count the probes against the project
        if not self.is_worker:
            self.report.emit("began", runner=pytest.__file__, root=str(config.rootpath))

    def is_canary(self, test: str) -> bool:
        return test.endswith(self.options["canary"])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        self.session = session
        if not self.config.pluginmanager.has_plugin("dsession"):
            keep_from_children()

    if int(pytest.__version__.split(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            files = self.options["files"]
            unwanted = files and collection_path.is_file() and str(collection_path) not in files
            return True if unwanted and collection_path.name != "__init__.py" else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, None, None]:
        yield
        if self.options["only"] is not None:
            items[:] = self.among(items, self.options["only"])
        tests = [(item.nodeid, family_of(item), mark_of(item), "") for item in items]
        self.report.emit("collected", tests=tests, can_rehearse=self.can_rehearse(items))
        modules = [item.getparent(pytest.Module) for item in items if isinstance(item, pytest.Function)]
        if modules and modules[-1]:
            items.append(pytest.Function.from_parent(modules[-1], name=self.options["canary"], callobj=canary))
            items[-1].fixturenames.clear()  # the project's automatic fixtures are not for it

    def among(self, items: list[Any], names: list[str]) -> list[Any]:
        wanted = set(names)

        def is_wanted(item: Any) -> bool:
            ids = {family_of(item) or item.nodeid, *(node.nodeid for node in item.listchain())}
            return bool(wanted & ids or wanted & {f"{self.config.rootpath}/{name}" for name in ids})

        return list(filter(is_wanted, items))

    def finder(self, items: list[Any]) -> Callable[[list[str]], list[Any]]:
        """Finds tests by their exact ids, without going through all of them each time."""
        by_id = {name: item for item in items for name in (item.nodeid, f"{self.config.rootpath}/{item.nodeid}")}
        return lambda names: list(dict.fromkeys(by_id[name] for name in names if name in by_id))

    def can_fork(self) -> bool:
        """Forking a process that has threads may hang."""
        is_alone = os.path.isdir("/proc/self/task") and len(os.listdir("/proc/self/task")) == 1
        return is_alone and self.config.pluginmanager.has_plugin("terminalreporter") and not self.is_worker

    def can_rehearse(self, items: list[Any]) -> bool:
        return self.can_fork() and len(items) <= _MOST_TO_REHEARSE_AMONG

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool | None:
        if session.testscollected > 1 and session.items and self.is_canary(session.items[-1].nodeid):
            session.testscollected -= 1  # or the progress would stop short of 100%
        real = [item for item in session.items if not self.is_canary(item.nodeid)]
        if self.options["swaps"] and not self.is_worker:
            if real and self.can_fork():
                from signoff_swaps import serve

                serve(self.report, self.finder(real), self.fails)
            return True
        items = self.among(real, self.options["rehearse"]) if self.options["rehearse"] else []
        return self.rehearse(items) if items and self.can_rehearse(real) else None

    def rehearse(self, items: list[Any]) -> bool | None:
        """Runs `items` in a fork. If a target still fails at the same line, the fork ends the whole session."""
        heard, tell = os.pipe()
        sys.stdout.flush()
        if child := os.fork():
            os.close(tell)
            os.set_blocking(heard, False)
            status = os.waitpid(child, 0)[1]
            with open(heard, "rb", buffering=0) as pipe:
                if pipe.read(1):
                    os._exit(os.WEXITSTATUS(status) or 1)
            return None
        writer, held = self.config.get_terminal_writer(), io.StringIO()
        terminal, writer._file, self.report.is_rehearsing = writer._file, held, True
        is_over = False
        try:
            for item, following in zip(items, [*items[1:], None]):
                self.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            is_over = any(self.failed_at.get(test) == line for test, line in self.options["stop_at"].items())
        finally:
            if not is_over:
                os._exit(0)
        self.report.emit("stopped")
        os.write(tell, b"!")
        writer._file = terminal
        terminal.write(held.getvalue())
        return True

    def fails(self, item: Any, following: Any) -> bool:
        self.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        return item.nodeid in self.failed_at

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and not self.is_worker:
            self.record(report, "collect")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, None, None]:
        self.report.emit("started", test=item.nodeid)
        with ExitStack() as watches:
            watches.enter_context(self.report.watching_leaks(file_of(item), item.name.partition("[")[0]))
            watches.enter_context(self.report.watching_lines(item.nodeid))
            if not (self.config.pluginmanager.has_plugin("timeout") and item.get_closest_marker("timeout")):
                watches.enter_context(self.report.timing(lambda words: pytest.fail(words, pytrace=False)))
            yield

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: Any, nextitem: Any) -> None:
        # The last real test ends the session's fixtures, as it would have, so that their failure is seen.
        if nextitem is not None and self.is_canary(nextitem.nodeid):
            item.session._setupstate.teardown_exact(None)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, None, None]:
        with self.report.watching_calls(item.nodeid):
            yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.is_worker:
            return
        if not self.is_canary(report.nodeid):
            self.record(report, report.when)
            return
        if report.when == "call":
            self.report.emit("canary", passed=report.passed)
        report.outcome, report.longrepr = "passed", None  # it must not show, nor set the exit code

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        return ("", "", "") if self.is_canary(report.nodeid) else None

    def record(self, report: Any, phase: str) -> None:
        if (report.passed and phase != "call") or report.outcome == "rerun":  # of pytest-rerunfailures
            return
        outcome = report.outcome
        if hasattr(report, "wasxfail"):
            outcome = "xfailed" if report.skipped else "xpassed"
        crash = getattr(report.longrepr, "reprcrash", None)
        entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", None) or [None]
        line = getattr(getattr(entries[0], "reprfileloc", None), "lineno", 0)
        if outcome == "failed":
            self.failed_at.setdefault(report.nodeid, line)
            names = (report.nodeid, report.nodeid.partition("[")[0])
            if phase != "collect" and self.report.ends_the_run(*names, *(f"{self.config.rootpath}/{n}" for n in names)):
                self.session.shouldfail = "stopping at the first failure"
        detail, message = "" if report.passed else report.longreprtext, crash.message if crash else ""
        more = {"line": line, "subtest": hasattr(report, "context"), "seconds": getattr(report, "duration", 0)}
        self.report.outcome(report.nodeid, phase, outcome, message, detail, **more)

    def pytest_sessionfinish(self) -> None:
        self.report.finish()


def file_of(item: Any) -> str:
    return str(getattr(item, "path", None) or item.fspath)


def family_of(item: Any) -> str:
    """The id of the function, if this is one of its parameter cases."""
    return str(item.nodeid[: -len(item.name)] + item.originalname) if hasattr(item, "callspec") else ""


def mark_of(item: Any) -> str:
    return f"{zlib.crc32(plainly(item.callspec.params, 5).encode()):x}" if hasattr(item, "callspec") else ""


def plainly(value: Any, depth: int) -> str:
    """Like repr, but it runs none of the project's code and holds no address."""
    kind = type(value)
    if kind in (str, bytes, bool, float, type(None)):
        return ascii(value)[:200]
    if kind is int:
        return hex(value)
    if depth and issubclass(kind, (list, tuple, dict)):
        parts = list(dict.items(value)) if issubclass(kind, dict) else list(value)
        return f"[{','.join(plainly(part, depth - 1) for part in parts[:50])}]"
    return (
        plainly(vars(value), depth - 1)
        if depth and hasattr(kind, "__dataclass_fields__") and kind.__dictoffset__
        else kind.__name__
    )


def canary() -> None:
    raise AssertionError
