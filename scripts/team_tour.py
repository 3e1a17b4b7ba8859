"""Plays a team's night on call with real commands: four clones, a throw-away PostgreSQL and a stand-in for GitHub."""

import json
import os
import shlex
import sys
import tempfile
import textwrap
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))  # the tests' servers play their parts

from support.forge import TOKEN, ForgeServer
from support.postgres import Postgres, programs
from support.repo import BUGGY, TESTS, Repo
from support.team import ROLES, Member, Team

_LINES_SHOWN = 12


def types(who: Member, line: str, expected: int = 0) -> None:
    print(f"{who.root.parent.name.partition('-')[0]}$ signoff {line}", flush=True)
    done = who.signoff(*shlex.split(line), fresh=True)
    said = (done.err or done.out).strip().splitlines()
    kept = (
        [line for line in said if line.startswith(("gate ", "Run ", "signoff:"))] if len(said) > _LINES_SHOWN else said
    )
    print(textwrap.indent("\n".join(kept or said[:_LINES_SHOWN]), "    "), flush=True)
    if done.code != expected:
        sys.exit(f"That exited with {done.code}, and not {expected}.")


def scene(words: str) -> None:
    print(f"\n# {words}")


def tour(server: Postgres, folder: Path) -> None:
    origin = Repo(folder / "calc").commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    team, forge = Team(server, origin, folder), ForgeServer("github", folder / "forge.git")
    owner, ci, first, second, robot = members = [team.member(role) for role in ("owner", *ROLES)]
    for member in members:
        forge.hosts(member)
        member.git("config", "user.name", "On call")
        member.git("config", "user.email", "on-call@example.invalid")

    scene("The database's owner sets it up. `first` and `second` are the two people on call.")
    types(owner, "team init")
    for role in ROLES:
        team.sql("SELECT signoff.set_role(%s, 'oncall')", role)
    types(owner, "team roles")

    scene("A build is red. The agent in CI gets the fix wrong, so the run escalates.")
    types(ci, "run 'add() is wrong' --share --attempts 1 --agent-command 'sed -i s/-/*/ calc.py'", 4)
    run = json.loads(first.signoff("list", "--team", "--json", fresh=True).out)["run"]

    scene("One person takes it. The other can no longer answer it.")
    types(first, f"team take {run}")
    types(second, "list --team")
    types(second, f"reject {run} r1 --reason 'not tonight'", 2)

    scene("The retry goes to a worker, which has its own agent.")
    types(first, f"resume {run} --hint 'it should add' --queue")
    types(robot, "worker --once --agent-command 'sed -i s/[*]/+/ calc.py'")

    scene("While the server is down, a request that others can see is not answered.")
    types(first, f"show {run}")
    with server.down():
        types(first, f"approve {run} r2 --pr", 1)

    scene("It is back. The patch is judged again on this machine, and becomes a pull request.")
    types(first, f"approve {run} r2 --pr")
    types(ci, f"reject {run} r2 --reason 'too late'", 2)
    types(second, f"team audit {run} --limit {_LINES_SHOWN}")
    print(f"\nThe stand-in for GitHub has: {[pull['title'] for pull in forge.pulls]}")


def main() -> None:
    if not programs():
        sys.exit("This needs PostgreSQL's programs. On Debian or Ubuntu: apt install postgresql")
    for name in [name for name in os.environ if name.startswith(("SIGNOFF_", "OPENAI_")) and name != "SIGNOFF_SANDBOX"]:
        del os.environ[name]
    server = Postgres()
    try:
        server.add_roles(*ROLES)
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(SIGNOFF_CONFIG=f"{folder}/config.toml", SIGNOFF_PYTHON=sys.executable, FORGE_TOKEN=TOKEN)
            tour(server, Path(folder))
    finally:
        server.remove()


if __name__ == "__main__":
    main()
