"""A second machine, and exports that are looked into or forged."""

import json
import subprocess
import zipfile

from signoff_agent.handoff.archive import JOURNAL, MANIFEST, write_archive
from signoff_agent.handoff.importing import import_run
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.runs.starting import Order
from support import SAMPLES
from support.repo import Repo
from support.server import done, edit

SAMPLE = SAMPLES / "export_1.signoff"
"""Two failed attempts at `calc.add` and a refused write, escalated, as the first format stores them."""


class Laptop(Repo):
    """A clone with a data directory of its own."""

    def __init__(self, origin, folder):
        self.root, self.home = folder / "clone", folder / "data"
        subprocess.run(["git", "clone", "-q", "--no-local", origin.root, self.root], check=True)

    def start(self, *args, env=None, **options):
        return super().start(*args, env={"SIGNOFF_HOME": str(self.home)} | (env or {}), **options)

    def takes(self, file, *args, **options):
        return self.signoff("import", file, "--json", *args, **options)


def take(repo, file):
    return import_run(file, Order(repo.root, Models(Profile("own", "http://127.0.0.1:1/v1")))).run


def sample(repo):
    return take(repo, SAMPLE)


def escalated(repo, model, *args, **options):
    """After one wrong attempt."""
    model.says([edit("a - b", "a * b"), done("Multiply.")])
    return repo.run("--attempts", "1", *args, **options)


def exported(repo, run, file, *args, **options):
    result = repo.signoff("export", run, "-o", file, *args, **options)
    assert result.code == 0, result.err
    return file


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


class Forgery:
    """An export's parts, to be changed and sealed again as a forger could."""

    def __init__(self, file=SAMPLE):
        self.members = members(file)
        self.manifest, self.journal = json.loads(self.members[MANIFEST]), json.loads(self.members[JOURNAL])

    def bodies(self, kind):
        return [body for _, name, body in self.journal if name == kind]

    def add(self, kind, **body):
        self.journal.append([self.journal[-1][0] + 1, kind, body])

    def write(self, file):
        changed = {MANIFEST: json.dumps(self.manifest).encode(), JOURNAL: json.dumps(self.journal).encode()}
        write_archive(file, (self.members | changed).items())
        return file
