"""The pytest processes that try one suite's trials in forks, which saves a start of pytest for each trial."""

import threading
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from signoff_checks.check_runner import CheckRunner
from signoff_checks.edits.edit import Edit
from signoff_checks.errors import Cancelled
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import Selection
from signoff_checks.runners.swaps import SwapLine, Swapped, Tests

_NO_LIMIT = 10**6  # seconds; the search has its own


class Forks:
    def __init__(self, runner: CheckRunner, check: PlannedCheck, tree: str) -> None:
        self._cancel, self._tree, self._is_stopping = runner.executor.cancel, tree, False
        executor = replace(runner.executor, cancel=lambda: self._is_stopping or self._cancel())
        self._runner = replace(runner, executor=executor)
        self._check = replace(check, spec=check.spec.model_copy(update={"timeout_seconds": _NO_LIMIT}))
        self._started: list[tuple[SwapLine, threading.Thread]] = []
        self._free = SimpleQueue[SwapLine]()

    def start(self, count: int, only: Selection | None = None) -> None:
        """Starts processes until there are this many. They collect the tests of `only`, or all."""
        while len(self._started) < count:
            line = SwapLine()
            self._started.append((line, threading.Thread(target=self._serve, args=[line, only])))
            self._started[-1][1].start()
            self._free.put(line)

    def _serve(self, line: SwapLine, only: Selection | None) -> None:
        try:
            with suppress(Cancelled):
                self._runner.run(self._check, self._tree, "gaps", RunOptions(only, swaps=line))
        finally:
            line.end()

    def try_edit(self, edit: Edit, tests: Tests) -> Swapped:
        line = self._free.get()
        try:
            swapped = line.ask(edit.file.path, edit.start, edit.end, edit.text, tests)
        finally:
            self._free.put(line)
        if self._cancel():
            raise Cancelled
        return swapped

    def stop(self) -> None:
        """Each holds the check's lock, if it has one, so they must stop before the check runs in another way."""
        self._is_stopping = True
        for line, thread in self._started:
            thread.join()
            line.close()
        self._started, self._free, self._is_stopping = [], SimpleQueue(), False
