"""Runs the shell steps of the recipes in ci/, as their services would.

The programs that would change this machine only record their arguments. Everything else is real.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from support import ROOT
from support.repo import SIGNOFF, Outcome

RECIPES = ROOT / "ci"
GIT_URL = "https://git.example.invalid/signoff.git@v1"
_RECORDS = 'echo "${0##*/} $*" >>"$INSTALLED"'


def recipe(name):
    return yaml.safe_load((RECIPES / name).read_text())


def gitlab_script(job):
    jobs = recipe("gitlab.yml")
    return "\n".join([*jobs[".signoff"]["before_script"], *jobs[job]["script"]])


@dataclass
class Job:
    outcome: Outcome
    summary: str
    uploaded: Path
    installed: str


class Runner:
    """A machine with a shallow, detached checkout of `origin`'s last commit."""

    def __init__(self, origin, folder, depth=1):
        self.folder, self.checkout, self.commit = folder, folder / "checkout", origin.git("rev-parse", "HEAD").strip()
        origin.git("clone", "-q", *[f"--depth={depth}"] * bool(depth), origin.root.as_uri(), self.checkout)
        origin.git("-C", self.checkout, "checkout", "-q", "--detach")
        (folder / "temp").mkdir()
        (folder / "bin").mkdir()
        programs = dict.fromkeys(("sudo", "apt-get", "python"), _RECORDS)
        for name, script in (programs | {"pipx": f'{_RECORDS}; ln -s "{SIGNOFF}" "${{0%/*}}"'}).items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def github(self, file, name, settings):
        """`settings` are the repository's variables and secrets."""
        job, summary = recipe(file)["jobs"][name], self.folder / "summary.md"
        known = {"runner.temp": str(self.folder / "temp")}
        known |= {f"{kind}.{key}": value for key, value in settings.items() for kind in ("vars", "secrets")}

        def filled(text):
            def value(found):
                return next(filter(None, (known.get(w) or w[1:-1] * ("'" in w) for w in found[1].split(" || "))), "")

            return re.sub(r"\$\{\{ (.*?) }}", value, text)

        given = {"RUNNER_TEMP": known["runner.temp"], "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_RUN_ID": "4711"}
        given |= {"GITHUB_SERVER_URL": "https://git.example.invalid", "GITHUB_REPOSITORY": "team/calc"}
        for step in (step for step in job["steps"] if "run" in step):
            env = {key: filled(value) for key, value in (job["env"] | step.get("env", {})).items()}
            env["GRANTS"] = settings.get("GRANTS", env.get("GRANTS", ""))
            if (outcome := self._shell(step["run"], given | env)).code:
                break
        uploaded = Path(filled(job["steps"][-1].get("with", {}).get("path", "")))
        return self._job(outcome, summary, uploaded)

    def gitlab(self, name, settings):
        jobs = recipe("gitlab.yml")
        given = {"CI_JOB_URL": "https://git.example.invalid/team/calc/-/jobs/4711", "CI_COMMIT_SHA": self.commit}
        env = jobs[".signoff"]["variables"] | jobs[name]["variables"] | given | settings
        outcome = self._shell(f"set -o pipefail\n{gitlab_script(name)}", env)
        uploaded = self.checkout.joinpath(*jobs[name].get("artifacts", {}).get("paths", []))
        return self._job(outcome, uploaded / "summary.md", uploaded)

    def _job(self, outcome, summary, uploaded):
        texts = [file.read_text() if file.exists() else "" for file in (summary, self.folder / "installed")]
        return Job(outcome, texts[0], uploaded, texts[1])

    def _shell(self, script, env):
        ours = {key: value for key, value in os.environ.items() if key not in ("SIGNOFF_MODEL", "OPENAI_BASE_URL")}
        ours |= {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "INSTALLED": str(self.folder / "installed")}
        env = ours | {"TMPDIR": str(self.folder / "temp")} | env
        done = subprocess.run(["bash", "-ec", script], cwd=self.checkout, env=env, capture_output=True, text=True)
        return Outcome(done.returncode, done.stdout, done.stderr)
