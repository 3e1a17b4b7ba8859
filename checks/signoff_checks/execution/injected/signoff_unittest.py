"""Reports each test of a unittest suite, whichever runner runs it. It runs in the project's interpreter."""

from __future__ import annotations

import os
import re
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

from signoff_report import Report, keep_from_children

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "xfailed",
    "addUnexpectedSuccess": "failed",
}


def install() -> None:
    """The outermost suite is the whole run."""
    run, report = unittest.TestSuite.run, Report()

    def reported(suite: unittest.TestSuite, result: Any, debug: bool = False) -> Any:
        unittest.TestSuite.run = run  # type: ignore[method-assign]
        keep_from_children()
        Reporter(report, suite, result)
        run(suite, result, debug)
        planted = unittest.TestResult()
        Canary().run(planted)
        report.emit("canary", passed=planted.wasSuccessful())
        report.finish()
        return result

    unittest.TestSuite.run = reported  # type: ignore[assignment]


class Canary(unittest.TestCase):
    def runTest(self) -> None:
        self.assertEqual(1, 2)


class Reporter:
    def __init__(self, report: Report, suite: Any, result: Any) -> None:
        self.report, self.result, self.watches = report, result, ExitStack()
        report.emit("began", runner=unittest.__file__, root=report.root)
        if report.options["only"] is not None:
            self.select(suite, set(report.options["only"]))
        self.ids: dict[int, str] = {}
        self.dotted: dict[str, str] = {}
        count: dict[str, int] = {}
        for test in tests_in(suite):  # a class that two modules import runs twice
            name = self.name_of(test)
            count[name] = count.get(name, 0) + 1
            self.ids[id(test)] = name if count[name] == 1 else f"{name} #{count[name]}"
            self.dotted.update({} if is_stand_in(test) else {self.ids[id(test)]: test.id()})
        families = {name: re.sub(r" #\d+$", "", name) if " #" in name else "" for name in self.dotted}
        report.emit("collected", tests=[(name, families[name], "", alias) for name, alias in self.dotted.items()])
        result.failfast = False  # every test has to run
        self.listen(result, "startTest", self.start)
        self.listen(result, "stopTest", lambda test: self.watches.close())
        for method in _OUTCOMES:
            self.listen(result, method, lambda *given, method=method: self.record(method, *given))

    @staticmethod
    def listen(result: Any, method: str, listener: Callable[..., object]) -> None:
        original = getattr(result, method)

        def both(*arguments: Any) -> Any:
            listener(*arguments)
            return original(*arguments)

        setattr(result, method, both)

    def select(self, suite: Any, wanted: set[str]) -> None:
        def is_wanted(test: Any) -> bool:
            name = self.name_of(test)
            outers = {name, *(name[: found.start()] for found in re.finditer("::|/", name))}
            dotted = {test.id().rsplit(".", n)[0] for n in range(test.id().count(".") + 1)}
            return is_stand_in(test) or bool(wanted & (outers | dotted))

        suite._tests[:] = [test for test in suite._tests if hasattr(test, "_tests") or is_wanted(test)]
        for inner in suite._tests:
            if hasattr(inner, "_tests"):
                self.select(inner, wanted)

    def name_of(self, test: Any) -> str:
        if is_stand_in(test):
            return self.relative(module_file(test._testMethodName))
        if hasattr(test, "_dt_test"):
            return f"{self.relative(test._dt_test.filename or '')}::{test.id()}"
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or type(test).__module__
        return f"{self.relative(file)}::{type(test).__name__}::{getattr(test, '_testMethodName', test.id())}"

    def relative(self, file: str) -> str:
        return os.path.relpath(file, self.report.root)

    def start(self, test: Any) -> None:
        name = self.ids.get(id(test)) or self.name_of(test)
        self.report.emit("started", test=name)
        file = self.report.root + name.partition("::")[0]
        self.watches.enter_context(self.report.watching_leaks(file, getattr(test, "_testMethodName", "")))
        self.watches.enter_context(self.report.timing(test.fail))
        self.watches.enter_context(self.report.watching_calls(name))
        self.watches.enter_context(self.report.watching_lines(name))

    def record(self, method: str, test: Any, *given: Any) -> None:
        error = given[-1] if given else None
        if method == "addSubTest" and error is None:
            return
        if hasattr(test, "test_case"):  # a subtest that skips itself, after which its test reports no more
            test, method = test.test_case, "addSuccess"
        if isinstance(test, unittest.TestCase):
            names, phase = [self.ids.get(id(test)) or self.name_of(test)], "collect" if is_stand_in(test) else "call"
        else:  # such as "setUpClass (shop.tests.Orders)", which counts for every test in that class
            owner = test.id().partition("(")[2].rstrip(")")
            names, phase = [name for name, alias in self.dotted.items() if alias.startswith(owner + ".")], "setup"
        for name in names:
            message, detail, line = "passed, but is expected to fail" if "Unexpected" in method else "", "", 0
            if isinstance(error, tuple):
                frames = [f for f in traceback.extract_tb(error[2]) if f.filename.endswith(name.partition("::")[0])]
                detail, line = described(error), (frames[0].lineno or 0) if frames else 0
                message = "" if phase == "collect" else "".join(traceback.format_exception_only(*error[:2]))
            self.report.outcome(name, phase, _OUTCOMES[method], message, detail, line=line, subtest=False)
            if _OUTCOMES[method] == "failed" and self.report.ends_the_run(name):
                self.result.stop()


def described(error: Any) -> str:
    """The traceback, without unittest's own frames."""
    parts = traceback.format_exception(*error)
    return "".join(part for part in parts if not part.startswith(f'  File "{os.path.dirname(unittest.__file__)}/'))


def tests_in(suite: Any) -> Iterator[Any]:
    for test in suite._tests:
        yield from tests_in(test) if hasattr(test, "_tests") else [test]


def is_stand_in(test: Any) -> bool:
    """Whether it is unittest's placeholder for a module that failed to import or skipped itself."""
    return type(test).__module__ == "unittest.loader"


def module_file(name: str) -> str:
    stems = [os.path.join(folder or ".", *name.split(".")) for folder in sys.path]
    return next((path for stem in stems for path in (stem + ".py", stem) if os.path.exists(path)), name)
