"""A throw-away PostgreSQL server that listens on a socket only."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PASSWORD = "s3cret-p@ss/word"


def programs():
    """The folder of PostgreSQL's programs, or None."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="signoff-pg-"))
        self._user = {"user": "postgres"} if os.getuid() == 0 else {}  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, **self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", "--username=owner")
        (self.folder / "data/pg_hba.conf").write_text("local all owner trust\nlocal all all scram-sha-256\n")
        self.start()

    def _run(self, program, *words):
        argv = [programs() / program, "-D", self.folder / "data", *words]
        subprocess.run(argv, cwd="/", check=True, stdout=subprocess.DEVNULL, **self._user)

    def start(self):
        self._run("pg_ctl", "-l", self.folder / "log", "-o", f"-k {self.folder} -c listen_addresses=", "-w", "start")

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "-m", "immediate", "-w", "stop")

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        process = int((self.folder / "data/postmaster.pid").read_text().split()[0])
        os.kill(process, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(process, signal.SIGCONT)

    def address(self, role, database):
        return f"postgresql://{role}:{quote(PASSWORD, safe='')}@/{database}?host={self.folder}"

    def sql(self, text, *values, role="owner", database="postgres"):
        import psycopg  # most tests have no use for it

        with psycopg.connect(self.address(role, database), autocommit=True) as connection:
            cursor = connection.execute(text, values or None)
            return cursor.fetchall() if cursor.description else None

    def add_roles(self, *names):
        for name in names:
            self.sql(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
