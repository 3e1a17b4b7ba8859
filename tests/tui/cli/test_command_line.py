"""What a newcomer meets first: completion, and output that goes to a pipe."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.repo import SIGNOFF
from support.server import done, fix

pytestmark = pytest.mark.thorough


def printed(repo, shell, script):
    env = os.environ | {"PATH": f"{Path(SIGNOFF).parent}:{os.environ['PATH']}"}
    result = subprocess.run([*shell, "-c", script], cwd=repo.root, env=env, input="", capture_output=True, text=True)
    assert result.stderr == ""
    return result.stdout.split()


def completions(repo, line):
    script = f"""eval "$(signoff completion bash)"
    COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _shtab_signoff; echo "${{COMPREPLY[@]}}" """
    return printed(repo, ["bash"], script)


def test_bash_completes_verbs_flags_files_runs_stories_and_branches(repo, model):
    model.says([fix(), done()])
    run = repo.run()["run"]
    assert completions(repo, "signoff ver") == ["verify"]
    assert completions(repo, "signoff run --from") == ["--from-log"]
    assert completions(repo, "signoff run --from-log ca") == ["calc.py"]
    assert completions(repo, "signoff show ''") == [run]
    assert completions(repo, "signoff demo ch") == ["cheat"]
    assert completions(repo, "signoff verify --base ma") == ["main"]


def test_a_branch_name_is_quoted_and_not_expanded(repo):
    repo.git("branch", "odd$HOME")
    assert completions(repo, "signoff verify --base od") == [r"odd\$HOME"]


def test_zsh_takes_the_script_as_the_completer_of_signoff(repo):
    if not shutil.which("zsh"):
        (pytest.fail if os.environ.get("REQUIRE_SHELLS") else pytest.skip)("zsh is not installed")
    script = 'autoload -Uz compinit; compinit -uD; eval "$(signoff completion zsh)"'
    at_the_prompt = "for hook in $precmd_functions; do $hook; done; echo $_comps[signoff]"
    assert printed(repo, ["zsh", "-f"], f"{script}; {at_the_prompt}") == ["_shtab_signoff"]


def test_output_to_a_pipe_has_no_escape_sequences(repo, model):
    model.says([fix(), done()])
    outputs = [repo.signoff("run", "--accept").out]
    run = repo.signoff("list", "--json")["run"]
    outputs += [repo.signoff(verb).out for verb in ("--help", "list", "stats", "memory", "doctor", "verify")]
    outputs += [repo.signoff(verb, run).out for verb in ("show", "replay", "report")]
    assert [(bool(text), "\x1b" in text) for text in outputs] == [(True, False)] * len(outputs)
