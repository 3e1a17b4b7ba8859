"""One repository's jobs, in pgqueuer. It gives a job to another worker when the heartbeat for it stops."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Iterable
from datetime import timedelta
from typing import TypeVar

import psycopg
from pgqueuer import Job, Queries
from pgqueuer.adapters.drivers.psycopg import PsycopgDriver
from pgqueuer.adapters.persistence.qb import QueryBuilderEnvironment, QueryQueueBuilder
from pgqueuer.domain.settings import DBSettings
from pgqueuer.domain.types import QueueEntrypoint, QueueManagerId
from pgqueuer.ports.repository import EntrypointExecutionParameter

from signoff_agent.team.database import connection_settings, explaining, within

T = TypeVar("T")
SETTINGS = DBSettings(db_schema="signoff", prefix="", queue_table="pgqueuer", queue_table_log="pgqueuer_log")
_PATIENCE_SECONDS = 10


class Queue:
    def __init__(self, repository: str, lease_seconds: float) -> None:
        self._entrypoints = {QueueEntrypoint(repository): EntrypointExecutionParameter(concurrency_limit=0)}
        self._lease, self._id = timedelta(seconds=lease_seconds), QueueManagerId(uuid.uuid4())

    def turn(self, working: Iterable[Job], done: Iterable[Job], room: int) -> list[Job]:
        """Keeps the jobs in hand, gives back those that are done, and takes up to `room` more."""
        alive, ended = [job.id for job in working], list(done)

        async def exchange(queries: Queries) -> list[Job]:
            if alive:
                await queries.update_heartbeat(alive)
            if ended:
                await queries.log_jobs([(job, "successful", None) for job in ended])
            return await queries.dequeue(room, self._entrypoints, self._id, None, self._lease) if room else []

        return _with_queries(exchange)


def _with_queries(work: Callable[[Queries], Awaitable[T]]) -> T:
    async def connect_and_work() -> T:
        with explaining():
            async with await psycopg.AsyncConnection.connect(**connection_settings()) as connection:
                builders = QueryBuilderEnvironment(settings=SETTINGS), QueryQueueBuilder(settings=SETTINGS)
                return await work(Queries(PsycopgDriver(connection), *builders))

    return within(_PATIENCE_SECONDS, lambda: asyncio.run(connect_and_work()))
