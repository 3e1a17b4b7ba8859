"""A team's database under load and faults, on a throw-away PostgreSQL.

    python benchmarks/team.py [inbox] [workers] [--runs N] [--kills N]

`workers` has eight of them do queued runs while some are killed and the server is crashed twice. A third of the killed
ones start again on their own data, and the rest are replaced by new machines. Each run must be handed in exactly once.

Exits 1 if a figure is over its limit. `workers` takes about a quarter of an hour on two cores.
"""

import argparse
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from measuring import (
    BUGGY,
    ROLES,
    SIGNOFF,
    TESTS,
    Figure,
    Member,
    Postgres,
    Repo,
    Team,
    ratio,
    seconds_of,
    surroundings,
    verdict,
)
from terminal import Program

from signoff_agent.journal.profile import NO_MODELS
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.sharing.queueing import queue_new
from signoff_agent.storage.run import Run, run_ids

WORKERS, RESTARTS, ROUNDS = 8, 2, 7
CONTRACT = """checks: {sum: {run: "grep -q 'a + b' calc.py"}}"""
CHEAP = ("--agent-command", "sed -i s/-/+/ calc.py", "--lease-seconds", "15")
FILL = """
    INSERT INTO signoff.runs
        (id, repository, environment, task, kind, status, reason, finished, started_at, runner, copy)
    SELECT lpad(to_hex(n), 8, '0'), 'shop', 'dev', 'Filler ' || n, 'fix',
        CASE WHEN mod(n, 10) > 0 THEN 'rejected' ELSE 'stuck' END, 'Why', mod(n, 10) > 0, n, 'ci', ''
    FROM generate_series(1, %s) n"""


def new_team(server: Postgres, origin: Repo, folder: Path) -> Team:
    team = Team(server, origin, folder)
    os.environ["SIGNOFF_TEAM"] = team.address("owner")
    seconds_of(SIGNOFF, "team", "init")
    return team


def inbox(server: Postgres, folder: Path) -> list[Figure]:
    origin = Repo(folder / "shop").commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    teams = {size: new_team(server, origin, folder) for size in (100, 100_000)}
    for size, team in teams.items():
        team.sql(FILL, size)
        team.sql("ANALYZE")

    def screen_of(team: Team) -> closing[Program]:
        return closing(
            Program("env", f"SIGNOFF_HOME={folder}/on-call", f"SIGNOFF_TEAM={team.address('first')}", SIGNOFF, "inbox")
        )

    shown: dict[int, list[float]] = {size: [] for size in teams}
    for _ in range(ROUNDS):
        for size, team in teams.items():
            with screen_of(team) as screen:
                shown[size].append(screen.until("Filler"))
    with screen_of(teams[100_000]) as screen:
        screen.until("Filler")
        delays = [escalation_delay(screen, origin, number) for number in range(ROUNDS)]
    return [
        ratio("the inbox with 100,000 runs, against 100", *(statistics.median(shown[n]) for n in (100_000, 100)), 2),
        Figure(
            "an escalation on another screen, at worst", max(delays), 1, f"s; median {statistics.median(delays):.2f}"
        ),
    ]


def escalation_delay(screen: Program, origin: Repo, number: int) -> float:
    """From the journal's time of the escalation until its reason is drawn."""
    known, mark = set(run_ids()), f"add(2, 3) is {number}07"
    wrong = f"printf 'def add(a, b):\\n    raise ValueError(\"{mark}\")\\n' > calc.py"
    words = [SIGNOFF, "run", "--share", "--attempts", "1", "--no-gaps", "--agent-command", wrong]
    with subprocess.Popen(words, cwd=origin.root, stdout=subprocess.DEVNULL):
        screen.press("").until(mark)
        seen = time.time()
    (run,) = set(run_ids()) - known
    return seen - Run(run).state.updated_at


def workers(server: Postgres, folder: Path, runs: int, kills: int) -> list[Figure]:
    origin = Repo(folder / "calc").commit({"calc.py": BUGGY, "signoff.yaml": CONTRACT})
    team, chance = new_team(server, origin, folder), random.Random(1)
    for _ in range(runs):
        queue_new(create_run(Order(origin.root, NO_MODELS, "Make it add")))
    machines = [team.member("robot") for _ in range(WORKERS)]
    running = [start(machine) for machine in machines]
    faults = ["kill"] * kills
    for restart in range(1, RESTARTS + 1):
        faults.insert(restart * kills // (RESTARTS + 1), "restart")
    began, struck, is_open = (
        time.monotonic(),
        0,
        "SELECT count(*) FROM signoff.runs WHERE status IN ('queued', 'running')",
    )
    while left := team.sql(is_open)[0][0]:
        if struck < len(faults) and (runs - left) / runs > 0.9 * (struck + 1) / len(faults):
            if faults[struck] == "restart":
                with server.down():
                    time.sleep(3)
            else:  # in turn: the worker alone, and then it starts again; the whole machine, and another takes its place
                which = chance.randrange(WORKERS)
                kill(running[which], machines[which], with_its_runs=struck % 3 > 0)
                machines[which] = team.member("robot") if struck % 3 else machines[which]
                running[which] = start(machines[which])
            struck += 1
        time.sleep(0.1)
    seconds = time.monotonic() - began
    for process, machine in zip(running, machines, strict=True):
        kill(process, machine, with_its_runs=True)
    ends = "(SELECT count(*) FROM signoff.audit WHERE run = r.id AND event IN ('waiting', 'ended'))"
    wrong = team.sql(
        f"SELECT id, status, reason FROM signoff.runs r WHERE {ends} <> 1 OR verdict IS DISTINCT FROM 'verified'"
    )
    events = dict(team.sql("SELECT event, count(*) FROM signoff.audit GROUP BY event"))
    print(*wrong[:10], f"{runs} runs in {seconds:.0f} s. The audit trail has: {events}", sep="\n")
    return [
        Figure("runs not handed in exactly once, verified", len(wrong), 0),
        Figure("faults that never struck", len(faults) - struck, 0),
    ]


def start(machine: Member) -> subprocess.Popen[bytes]:
    env = os.environ | {"SIGNOFF_HOME": str(machine.home), "SIGNOFF_TEAM": machine.address, "SIGNOFF_GAPS": "off"}
    return subprocess.Popen([SIGNOFF, "worker", *CHEAP], cwd=machine.root, env=env, stdout=subprocess.DEVNULL)


def kill(worker: subprocess.Popen[bytes], machine: Member, *, with_its_runs: bool) -> None:
    worker.kill()
    worker.wait()
    for file in machine.home.glob("runs/*/worker.pid") if with_its_runs else ():
        with suppress(OSError, ValueError):
            if Path(f"/proc/{file.read_text()}/cwd").readlink() == file.parent:
                os.kill(int(file.read_text()), signal.SIGKILL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["inbox", "workers"])
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--kills", type=int, default=50)
    given, server = parser.parse_args(), Postgres()
    try:
        server.add_roles(*ROLES)
        with surroundings() as folder:
            figures = inbox(server, folder) if "inbox" in given.parts else []
            figures += workers(server, folder, given.runs, given.kills) if "workers" in given.parts else []
    finally:
        server.remove()
    return verdict(figures)


if __name__ == "__main__":
    sys.exit(main())
