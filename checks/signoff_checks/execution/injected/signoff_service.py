"""Starts an application, waits until it is ready, probes it, scans its output and stops it.

It runs beside the application, because the sandbox's network cannot be reached from outside.
"""

from __future__ import annotations

import http.client
import json
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from typing import Any


def fetch(url: str, method: str = "GET", body: str | None = None, headers: Any = None) -> tuple[int, str]:
    """The status, or 0 if there was no answer, and the body or the cause."""
    data = None if body is None else body.encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json", **(headers or {})}, method=method)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
            return response.status, response.read(2**20).decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, error.read(2**20).decode(errors="replace")
    except (OSError, http.client.HTTPException) as error:
        return 0, str(error)


def listens(port: int) -> bool:
    try:
        socket.create_connection(("localhost", port), timeout=1).close()
    except OSError:
        return False
    return True


class Application:
    def __init__(self, argv: list[str]) -> None:
        self.lines: list[str] = []
        self.process = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.reader = threading.Thread(target=self.echo, daemon=True)
        self.reader.start()

    def echo(self) -> None:
        for row in self.process.stdout or ():
            self.lines.append(re.sub(r"\x1b\[[0-9;]*m", "", row.decode(errors="replace").rstrip()))
            print(self.lines[-1], flush=True)

    def wait_until_ready(self, ready: dict[str, Any]) -> str:
        """Empty once it is ready; otherwise the reason."""
        deadline = time.monotonic() + ready["timeout_seconds"]
        while self.process.poll() is None:
            if (
                (not ready["log"] or any(re.search(ready["log"], row) for row in list(self.lines)))
                and (not ready["port"] or listens(ready["port"]))
                and (not ready["url"] or 0 < fetch(ready["url"])[0] < 500)
            ):
                return ""
            if time.monotonic() > deadline:
                return f"not ready after {ready['timeout_seconds']:g} s"
            time.sleep(0.05)
        return f"exited with code {self.process.returncode} before it was ready"

    def stop(self) -> str:
        """Empty, or how it had crashed already."""
        code = self.process.poll()
        self.process.terminate()
        self.reader.join(2)
        return f"exited with code {code} while it was probed" if code else ""


def ask(probe: dict[str, Any]) -> str:
    """Empty, or what was wrong with the answer."""
    if probe["run"]:
        done = subprocess.run(["/bin/sh", "-c", probe["run"]], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        answer, text, fine = (
            f"exit code {done.returncode}",
            done.stdout.decode(errors="replace"),
            not done.returncode,
        )
    else:
        status, text = fetch(probe["url"], probe["method"].upper(), probe["body"], probe["headers"])
        answer = f"status {status}" if status else "no answer"
        fine = status == probe["status"] if probe["status"] else 0 < status < 400
        answer += f", expected {probe['status']}" if probe["status"] and not fine else ""
    if fine and probe["contains"] and probe["contains"] not in text:
        answer, fine = f"{answer}, but without {probe['contains']!r}", False
    return "" if fine else f"{answer}\n{text[-2000:]}"


def examine(options: dict[str, Any]) -> dict[str, str]:
    """Each step's name, with what went wrong in it."""
    application = Application(options["argv"])
    steps = {"starts": application.wait_until_ready(options["ready"])}
    for probe in options["probes"]:
        name = probe["run"] or f"{probe['method'].upper()} {probe['url']}"
        name += f" #{len(steps)}" if name in steps else ""
        steps[name] = "the application did not start" if steps["starts"] else ask(probe)
    crash = application.stop()
    steps["starts"] = steps["starts"] or crash
    lines = list(application.lines)
    if steps["starts"]:
        steps["starts"] = "\n".join([steps["starts"], *lines[-30:]])
    errors = [n for n, row in enumerate(lines) if any(re.search(p, row) for p in options["log_errors"])]
    steps["log has no errors"] = "\n".join(lines[errors[0] :][:40]) if errors else ""
    return steps


def main() -> int:
    with open(sys.argv[1]) as stream:
        options = json.load(stream)
    ready = options["ready"]
    if (ready["port"] and listens(ready["port"])) or (ready["url"] and fetch(ready["url"])[0]):
        print("Something already answers at the application's address. Stop it, or its code would be judged.")
        return 2
    steps = examine(options)
    for name, failure in steps.items():
        print(f"FAILED {name}: {failure.splitlines()[0]}" if failure else f"ok     {name}")
    with open(options["report"], "w") as stream:
        json.dump(steps, stream)
    return int(any(steps.values()))


if __name__ == "__main__":
    sys.exit(main())
