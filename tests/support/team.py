"""A team: one database, and a clone for each of its database roles."""

import json
import os

from support.handoff import Laptop

ROLES = ("ci", "first", "second", "robot")


class Member(Laptop):
    def __init__(self, origin, folder, address):
        super().__init__(origin, folder)
        self.address = address

    def start(self, *args, env=None, **options):
        return super().start(*args, env={"SIGNOFF_TEAM": self.address} | (env or {}), **options)

    def listed(self):
        return {row["run"]: row for row in map(json.loads, self.signoff("list", "--team", "--json").out.splitlines())}


class Team:
    def __init__(self, server, origin, folder):
        self.server, self._origin, self._folder, self.name = server, origin, folder, f"team_{os.urandom(4).hex()}"
        server.sql(f"CREATE DATABASE {self.name}")

    def address(self, role):
        return self.server.address(role, self.name)

    def member(self, role):
        return Member(self._origin, self._folder / f"{role}-{os.urandom(2).hex()}", self.address(role))

    def sql(self, text, *values, role="owner"):
        return self.server.sql(text, *values, role=role, database=self.name)

    def row(self, run, column):
        return self.sql(f"SELECT {column} FROM signoff.runs WHERE id = %s", run)[0][0]

    def trail(self, run):
        return self.sql("SELECT who, event FROM signoff.audit WHERE run = %s ORDER BY id", run)
