"""Creates or migrates the team's schema, in one transaction."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from signoff_agent.team.database import SCHEMA, connected
from signoff_checks.errors import UsageError


def migrate(permissions: Mapping[str, Mapping[str, Sequence[str]]]) -> int:
    """A new database starts with these `permissions`. Gives the version that it had, which is then 0."""
    with connected(checks_schema=False) as connection, connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtext('signoff migration'))")
        (known,) = connection.execute("SELECT to_regclass('signoff.team') AS team")
        had: int = next(connection.execute("SELECT version FROM signoff.team"))["version"] if known["team"] else 0
        if had > SCHEMA:
            raise UsageError("The team's database is from a newer Signoff. Upgrade to use it.")
        if not had:
            connection.execute(_foundations().encode())
        for version in range(had + 1, SCHEMA + 1):
            connection.execute((files("signoff_agent.team") / f"migrations/{version}.sql").read_bytes())
            connection.execute("UPDATE signoff.team SET version = %s", [version])
        if not had:
            rows = [(place, role, it) for place, roles in permissions.items() for role in roles for it in roles[role]]
            connection.cursor().executemany("INSERT INTO signoff.permissions VALUES (%s, %s, %s)", rows)
        return had


def _foundations() -> str:
    from pgqueuer.adapters.persistence.qb import QueryBuilderEnvironment

    from signoff_agent.team.queue import SETTINGS

    return f"""CREATE SCHEMA IF NOT EXISTS signoff;
        CREATE TABLE signoff.team AS SELECT gen_random_uuid()::text AS id, 0 AS version;
        {QueryBuilderEnvironment(settings=SETTINGS).build_install_query()}"""
