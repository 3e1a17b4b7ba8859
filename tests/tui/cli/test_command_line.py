"""What a newcomer meets first: completion, and output that goes to a pipe."""

import subprocess
from pathlib import Path

import pytest

from support.repo import SIGNOFF
from support.server import done, fix

pytestmark = pytest.mark.thorough


def completions(repo, line):
    script = f"""PATH={Path(SIGNOFF).parent}:$PATH; eval "$(signoff completion bash)"
    COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _shtab_signoff; echo "${{COMPREPLY[@]}}" """
    return subprocess.run(["bash", "-c", script], cwd=repo.root, capture_output=True, text=True).stdout.split()


def test_bash_completes_verbs_flags_files_and_runs(repo, model):
    model.says([fix(), done()])
    run = repo.run()["run"]
    assert completions(repo, "signoff ver") == ["verify"]
    assert completions(repo, "signoff run --from") == ["--from-log"]
    assert completions(repo, "signoff run --from-log ca") == ["calc.py"]
    assert completions(repo, "signoff show ''") == [run]


def test_output_to_a_pipe_has_no_escape_sequences(repo, model):
    model.says([fix(), done()])
    outputs = [repo.signoff("run", "--accept").out]
    run = repo.signoff("list", "--json")["run"]
    outputs += [repo.signoff(verb).out for verb in ("--help", "list", "stats", "memory", "doctor", "verify")]
    outputs += [repo.signoff(verb, run).out for verb in ("show", "replay", "report")]
    assert [(bool(text), "\x1b" in text) for text in outputs] == [(True, False)] * len(outputs)
