"""Starts `signoff` as a real process that is forked with its imports loaded, which takes seconds off each.

Tests of start-up itself pass `fresh=True` and get the installed command.
"""

import gc
import multiprocessing
import os
import sys
import tempfile
import traceback
from multiprocessing import reduction
from pathlib import Path

_LOADED = ["signoff_agent.assembly", "signoff_agent.models.openai", "signoff_agent.worker.serving", "genai_prices.data"]
_LOADED += ["openai.resources.chat", "signoff_tui.cli.run", "signoff_tui.cli.verify", "signoff_tui.cli.main"]
_LOADED += [f"signoff_tui.{name}" for name in ("headless", "cli.approve", "cli.reject", "cli.resume")]
_LOADED += ["signoff_agent.proposers.acp.proposer"]
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(_LOADED)


class Forked:
    """The part of Popen that the tests use."""

    def __init__(self, args, cwd, env, stdin=""):
        self._folder = tempfile.TemporaryDirectory()
        Path(self._folder.name, "0").write_text(stdin)
        self._process = _context.Process(target=_run, args=(args, cwd, env, self._folder.name))
        self._process.start()

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def communicate(self, timeout):
        self._process.join(timeout)
        self.returncode = self._process.exitcode
        self._process.kill()
        with self._folder as folder:
            return Path(folder, "1").read_text(), Path(folder, "2").read_text()


def start_worker(run, lock, log):
    """For a screen that runs in the test's own process."""
    args = (run, reduction.DupFd(lock.fileno()), log.name, dict(os.environ))
    starter = _context.Process(target=_hand_over, args=args)
    starter.start()
    starter.join()


def _hand_over(run, lock, log, env):
    gc.freeze()
    os.environ.clear()
    os.environ.update(env)
    with os.fdopen(lock.detach()) as held, Path(log).open("ab") as output:
        _fork_worker(run, held, output)


def _run(args, cwd, env, folder):
    from signoff_agent import launch
    from signoff_tui.cli.main import main

    gc.freeze()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number in (1, 2):
        os.dup2(os.open(Path(folder, str(number)), os.O_WRONLY | os.O_CREAT), number)
    sys.stdin = Path(folder, "0").open()  # noqa: SIM115
    sys.argv, launch.start_worker, launch.start_ahead = ["signoff", *args], _fork_worker, lambda *_: None
    sys.exit(main())


def _fork_worker(run, lock, log):
    from signoff_agent.worker.serving import serve

    sys.stdout.flush()
    if os.fork():
        return
    try:
        os.setsid()
        for number in (1, 2):
            os.dup2(log.fileno(), number)
        serve(run, lock.fileno())
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
