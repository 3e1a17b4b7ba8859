"""The agent's process and the protocol's connection to it. These live in a thread, and are used from outside it."""

import asyncio
import json
import logging
import os
import queue
import signal
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import acp
from acp import schema

from signoff_agent.proposers.private_copy import Launch
from signoff_checks.execution.logs import tail
from signoff_checks.limits import MB, OUTPUT

T = TypeVar("T")
_LONGEST_MESSAGE = 64 * MB
_MOST_STRAY_LINES = 1000
_PARTING_SECONDS = 2
# $0 is a pipe from Signoff. If Signoff is killed the pipe closes, and a watcher ends the process group.
_DIES_WITH_SIGNOFF = '( (read -r _ <"/dev/fd/$0"; kill -9 0) & ) </dev/null >/dev/null 2>&1; exec "$@"'

logging.getLogger("acp").setLevel(logging.CRITICAL)  # it would report each kind of update that it does not know


@dataclass
class Permission:
    """The agent waits until it is answered."""

    call: schema.ToolCallUpdate
    options: list[schema.PermissionOption]
    chosen: Future[str | None] = field(default_factory=Future)

    def answer(self, *, is_allowed: bool) -> None:
        """Never "always": the agent would stop asking."""
        kinds = ("allow_once",) if is_allowed else ("reject_once", "reject_always")
        self._choose(next((each.option_id for kind in kinds for each in self.options if each.kind == kind), None))

    def cancel(self) -> None:
        self._choose(None)

    def _choose(self, option: str | None) -> None:
        if self.chosen.set_running_or_notify_cancel():  # the agent may have withdrawn the request
            self.chosen.set_result(option)


class _Client:
    """It offers no files and no terminal: agents use their own, whatever they are offered."""

    def __init__(self, inbox: "queue.SimpleQueue[object]") -> None:
        self._inbox = inbox

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        self._inbox.put(update)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        self._inbox.put(asked := Permission(tool_call, options))
        if (option := await asyncio.wrap_future(asked.chosen)) is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=option))


class _Lines:
    """In place of the library's transport, which has no limits and forgets what it could not read."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.stray, self.is_nonsense = "", False
        self.result: object = None

    async def send(self, message: dict[str, Any]) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        with suppress(ValueError):  # an endless line
            for _ in range(_MOST_STRAY_LINES):  # some agents print a banner, or their own log
                if not (line := await self._reader.readline()):
                    return None
                with suppress(ValueError, RecursionError):
                    if isinstance(message := json.loads(line), dict) and "jsonrpc" in message:
                        self.stray, self.result = "", message.get("result", self.result)
                        return message
                self.stray = self.stray or line[:200].decode(errors="replace").strip()
        self.is_nonsense = True
        return None

    async def close(self) -> None:
        self._writer.close()


class Link:
    def __init__(self, launch: Launch) -> None:
        self.inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        """The agent's updates and `Permission`s, and each finished `Future` from `send`."""
        self._launch, self._errors = launch, launch.scratch / "stderr"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._process, self.lines, self.agent, self._lifeline = self._run(self._start()).result()

    def send(self, request: Coroutine[Any, Any, T]) -> Future[T]:
        future = self._run(request)
        future.add_done_callback(self.inbox.put)
        return future

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    @property
    def flood(self) -> str:
        return OUTPUT.objection("its output", self._errors.stat().st_size)

    @property
    def errors(self) -> str:
        """The end of what it has written to standard error."""
        return self._launch.mask.text(tail(self._errors, 4000))

    def close(self) -> None:
        if not self._loop.is_closed():
            self._run(self._stop()).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _start(self) -> tuple[asyncio.subprocess.Process, _Lines, Any, int]:
        """In the thread, because a sandbox ends with the thread that started it."""
        watched, lifeline = os.pipe()
        with self._errors.open("ab") as errors, os.fdopen(watched):
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _DIES_WITH_SIGNOFF, str(watched), *self._launch.argv),
                cwd=self._launch.folder,
                env=self._launch.variables,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                limit=_LONGEST_MESSAGE,
                start_new_session=True,
                pass_fds=[watched],
            )
        assert process.stdout
        assert process.stdin
        lines = _Lines(process.stdout, process.stdin)
        return process, lines, acp.connect_to_agent(cast(acp.Client, _Client(self.inbox)), lines), lifeline

    async def _stop(self) -> None:
        """The end of its input asks it to leave, which gives it time to save its session."""
        await self.agent.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _PARTING_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        os.close(self._lifeline)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _PARTING_SECONDS)
