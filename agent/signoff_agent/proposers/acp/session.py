"""A running agent with one conversation open, in a private copy."""

import queue
import re
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import acp
from acp import schema
from pydantic import ValidationError

from signoff_agent.proposers.acp import faults
from signoff_agent.proposers.acp.faults import AgentFailed
from signoff_agent.proposers.acp.link import Link, Permission
from signoff_agent.proposers.private_copy import PrivateCopy
from signoff_checks.errors import Cancelled
from signoff_checks.execution.clock import Stopwatch

T = TypeVar("T")
_POLL_SECONDS = 0.1
_STARTING_SECONDS = 60
_CANCELLING_SECONDS = 3
_ASKING_MODES = ("default", "read-only")
_ASKS_FIRST = re.compile(r"(?i)\b(ask|request|prompt|require)s? .*\b(permission|approval)")


class Session:
    def __init__(self, copy: PrivateCopy, earlier: str = "") -> None:
        """Goes on with the `earlier` conversation, if the agent still has it."""
        state = copy.context.state
        self.copy, self.profile, self.base = copy, state.settings.model, state.work.base
        self.is_open, self.id, self._quiet_seconds = True, "", 0.0
        self._mode = self._asking_mode = ""
        with ExitStack() as stack:
            self.launch = stack.enter_context(copy.open())
            self._link = Link(self.launch)
            stack.callback(self._link.close)
            self._open(earlier)
            self._held = stack.pop_all()

    def prompt(self, text: str) -> Future[schema.PromptResponse]:
        if self._mode != self._asking_mode:
            self._call(self._link.agent.set_session_mode(session_id=self.id, mode_id=self._asking_mode))
            self._mode = self._asking_mode
        self._quiet_seconds, block = 0, schema.TextContentBlock(type="text", text=text)
        return self._link.send(self._link.agent.prompt(session_id=self.id, prompt=[block]))

    def next(self, *, is_busy: bool = False) -> object:
        """An update, a `Permission` or a finished request; or None after a moment. A busy agent may be silent."""
        link, watch, had_exited = self._link, Stopwatch(), self._link.exit_code is not None
        with suppress(queue.Empty):
            happening, self._quiet_seconds = link.inbox.get(timeout=_POLL_SECONDS), 0
            if isinstance(happening, schema.CurrentModeUpdate):
                self._mode = happening.current_mode_id if self._asking_mode else ""
            return happening
        self._quiet_seconds += 0 if is_busy else watch.seconds
        if had_exited:  # something that it started may still hold its output open
            raise self._broken()
        if link.flood:
            raise self._failure(f"{self.profile.model} was stopped, because {link.flood}")
        if self._quiet_seconds > self._patience:
            raise self._failure(faults.silence(self.profile, link, self._patience))
        return None

    def result(self, request: Future[T]) -> T:
        try:
            return request.result()
        except acp.RequestError as error:
            raise self._failure(faults.refusal(self.profile, error)) from None
        except ConnectionError:
            raise self._broken() from None
        except ValidationError as error:
            raise self._failure(faults.nonsense(self.profile, f"it sent a faulty {error.title}")) from None

    @property
    def last_result(self) -> object:
        """As it was sent. The library drops what the protocol has not settled, such as a turn's tokens."""
        return self._link.lines.result

    def cancel(self, turn: Future[schema.PromptResponse]) -> None:
        """An agent that does not end its turn soon is stopped."""
        self._link.send(self._link.agent.cancel(session_id=self.id))
        watch = Stopwatch()
        with suppress(AgentFailed):
            while (happening := self.next()) is not turn:
                if isinstance(happening, Permission):
                    happening.cancel()
                if watch.seconds > _CANCELLING_SECONDS:
                    raise self._failure("")

    def close(self) -> None:
        """The copy stays."""
        self.is_open = False
        self._held.close()

    def _open(self, earlier: str) -> None:
        agent, root = self._link.agent, str(self.launch.root)
        hello: schema.InitializeResponse = self._call(agent.initialize(protocol_version=acp.PROTOCOL_VERSION))
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise self._failure(faults.nonsense(self.profile, f"it has version {hello.protocol_version}"))
        opened, session = None, earlier
        if earlier and hello.agent_capabilities and hello.agent_capabilities.load_session:
            loading = self._finished(agent.load_session(cwd=root, session_id=earlier, mcp_servers=[]))
            opened = None if isinstance(loading.exception(), acp.RequestError) else self.result(loading)
        if opened is None:
            opened = self._call(agent.new_session(cwd=root, mcp_servers=[]))
            session = opened.session_id
        self.id, self.has_history = session, not isinstance(opened, schema.NewSessionResponse)
        if opened.modes and (asking := _asking_mode(opened.modes.available_modes)):
            self._asking_mode = asking

    def _call(self, request: Coroutine[Any, Any, T]) -> T:
        return self.result(self._finished(request))

    def _finished(self, request: Coroutine[Any, Any, T]) -> Future[T]:
        """Updates that come meanwhile are dropped: a conversation that is loaded is played back whole."""
        future = self._link.send(request)
        while (happening := self.next()) is not future:
            if isinstance(happening, Permission):
                happening.cancel()
            if self.copy.context.cancelled():
                raise Cancelled
        return future

    @property
    def _patience(self) -> float:
        assert self.profile.agent
        longest = self.profile.agent.timeout_seconds
        return longest if self.id else min(longest, _STARTING_SECONDS)

    def _broken(self) -> AgentFailed:
        self._link.close()
        return self._failure(faults.breakdown(self.profile, self._link, has_started=bool(self.id)))

    def _failure(self, why: str) -> AgentFailed:
        self.is_open = False
        self._link.close()
        return AgentFailed(self.launch.mask.text(why))


def _asking_mode(modes: list[schema.SessionMode]) -> str:
    by_name = (mode.id for name in _ASKING_MODES for mode in modes if mode.id == name)
    return next(by_name, None) or next((mode.id for mode in modes if _ASKS_FIRST.search(mode.description or "")), "")
