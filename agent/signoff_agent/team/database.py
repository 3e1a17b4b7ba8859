"""Reaches the team's database. Each use has its own connection and a deadline, and no message holds the password."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from signoff_agent.config.file import team_address
from signoff_agent.config.keys import passwords
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.execution.process import Mask

if TYPE_CHECKING:
    import psycopg

T = TypeVar("T")
Row = dict[str, Any]
SCHEMA = 1
_CONNECT_SECONDS, _PATIENCE_SECONDS = 3, 10
_SLOWEST_BYTES_PER_SECOND = 200_000


class Unreachable(SignoffError):
    """What was asked may or may not have happened."""


class Refused(UsageError):
    """By the database's rules. It is in the audit trail."""


def connection_settings() -> dict[str, Any]:
    if not (address := team_address()):
        raise UsageError(
            "No team is set. Set SIGNOFF_TEAM to postgresql://USER@HOST/DATABASE, or `team` in your config."
        )
    if not (find_spec("psycopg") and find_spec("pgqueuer")):
        raise UsageError("A team needs Signoff's `team` extra. Install it as signoff[team].")
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        given = conninfo_to_dict(address)
    except (ProgrammingError, ValueError):
        given = {"port": "?"}
    # An @ or a / in the password makes the rest of it look like a host or a database.
    if "@" in f"{given.get('host')}{given.get('dbname')}" or str(given.get("port", "")).strip(",0123456789"):
        raise UsageError(
            "The team's address cannot be read. It looks like postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
            "with %40 for an @ in the password, %2F for a / and %25 for a %."
        )
    usual = {
        "connect_timeout": _CONNECT_SECONDS,
        "keepalives_idle": 10,
        "keepalives_interval": 3,
        "keepalives_count": 3,
    }
    return usual | {"application_name": "signoff"} | given | {"autocommit": True}


@contextmanager
def explaining() -> Iterator[None]:
    """Turns psycopg's errors into Signoff's."""
    import psycopg

    try:
        yield
    except psycopg.Error as error:
        said = Mask(passwords(team_address())).text(" ".join(str(error).partition("\n")[0].split()))
        if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.InvalidSchemaName):
            raise Unreachable("The team's database is not set up. Its owner runs `signoff team init`.") from None
        if isinstance(error, psycopg.OperationalError | psycopg.InterfaceError):
            raise Unreachable(f"The team's database cannot be reached ({said}).") from None
        raise Unreachable(f"The team's database could not do that ({said}).") from None


@contextmanager
def connected(team: str = "", *, checks_schema: bool = True) -> Iterator["psycopg.Connection[Row]"]:
    """`team` is the id of the one database that will do."""
    settings = connection_settings()
    import psycopg
    from psycopg.rows import dict_row

    with explaining(), psycopg.connect(**settings, row_factory=dict_row) as connection:
        if checks_schema:
            (found,) = connection.execute("SELECT id, version FROM signoff.team")
            if found["version"] != SCHEMA:
                remedy = "Upgrade Signoff" if found["version"] > SCHEMA else "Its owner runs `signoff team init`"
                raise Unreachable(f"The team's database is from another version of Signoff. {remedy}.")
            if team not in ("", found["id"]):
                raise Unreachable("This run was shared with another team than the one that is set now.")
        yield connection


def query(sql: str, *values: object, team: str = "", size: int = 0) -> list[Row]:
    """`size` is how many bytes have to travel, if they are many."""

    def ask() -> list[Row]:
        with connected(team) as connection:
            return connection.execute(sql, values, binary=bool(size)).fetchall()

    return within(_PATIENCE_SECONDS + size / _SLOWEST_BYTES_PER_SECOND, ask)


def call(function: str, *values: object, team: str = "", size: int = 0) -> Row:
    """One of the schema's functions. A dict goes as JSON."""
    connection_settings()
    from psycopg.types.json import Jsonb

    given: Sequence[object] = [Jsonb(value) if isinstance(value, dict) else value for value in values]
    (row,) = query(
        f"SELECT signoff.{function}({', '.join(['%s'] * len(given))}) AS result", *given, team=team, size=size
    )
    result: Row = row["result"]
    if "refused" in result:
        raise Refused(result["refused"])
    return result


def within(seconds: float, work: Callable[[], T]) -> T:
    """A server that has frozen keeps its connections open, and would keep us waiting for ever."""
    outcome = Future[T]()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise Unreachable(f"The team's database gave no answer in {seconds:.0f} seconds.") from None
