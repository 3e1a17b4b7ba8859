"""Installing the hooks in settings files as people save them."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff_agent.hooks.agents import AGENTS
from signoff_agent.hooks.installing import install, uninstall
from signoff_agent.hooks.json_text import JsonText
from signoff_checks.errors import UsageError
from signoff_tui.cli.flags import reviewing

THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = {"model": "opus", "env": {"URL": "http://a//b", "N": "é /* */"}, "hooks": {"Stop": [THEIRS]}}
PLAIN = json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"
SAVED = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "tabs": PLAIN.replace("  ", "\t").rstrip(),
    "comments": "// mine\n" + PLAIN.replace('"opus",', '"opus", /* dear */').replace("}\n    ]", "} // loud\n    ]"),
    "trailing commas": PLAIN.replace("}\n", "},\n").removesuffix(",\n"),
    "one line": json.dumps(SETTINGS),
}


def add(file, *flags):
    return install(file, "claude", "signoff", flags, 600)


def commands(file, event):
    return [hook["command"] for group in JsonText(file.read_bytes()).value()["hooks"][event] for hook in group["hooks"]]


@pytest.mark.parametrize("saved", SAVED)
def test_other_settings_are_kept_as_they_were_written(tmp_path, saved):
    file, content = tmp_path / "settings.json", SAVED[saved].encode()
    file.write_bytes(content)
    assert add(file) and not add(file) and add(file, "--require-proof")
    assert commands(file, "Stop") == ["say done", "signoff hook stop --agent claude --timeout 600 --require-proof"]
    assert commands(file, "SessionStart") == ["signoff hook start"]
    assert saved != "windows" or b"\n" not in file.read_bytes().replace(b"\r\n", b"")

    assert uninstall(file) and not uninstall(file)
    assert JsonText(file.read_bytes()).value() == SETTINGS
    assert saved in ("one line", "trailing commas") or file.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{\n  "model": opus\n}', "line 2"),
        (b'{"a": 1', "not valid JSON"),
        ('{"a":\u00a01}'.encode(), "no-break space"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
        (b"[]", "does not hold an object"),
        (b'{"hooks": []}', "`hooks` is not an object"),
        (b'{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(tmp_path, content, words):
    (file := tmp_path / "settings.json").write_bytes(content)
    with pytest.raises(UsageError, match=words):
        add(file)
    assert file.read_bytes() == content


def test_a_linked_private_file_stays_so_and_a_shared_group_keeps_its_other_hook(tmp_path):
    real, link = tmp_path / "dotfile.json", tmp_path / "settings.json"
    group = {"hooks": [{"type": "command", "command": "'/old place/signoff' hook stop"}, *THEIRS["hooks"]]}
    real.write_text(json.dumps({"hooks": {"Stop": [group]}}))
    real.chmod(0o600)
    link.symlink_to(real)
    add(link)
    assert commands(real, "Stop") == ["say done", "signoff hook stop --agent claude --timeout 600"]
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600


@given(st.lists(st.sampled_from(["", " ", "\n", "\r\n\t", " // a, }\n", "/* ] */"]), min_size=12, max_size=12))
def test_removing_any_part_keeps_the_others_and_the_comments_between_them(gaps):
    content = '{%s"a"%s:[%s1%s,%s2%s,%s3%s]%s,%s"b":4%s}%s' % tuple(gaps)  # noqa: UP031
    for index, rest in enumerate(([2, 3], [1, 3], [1, 2])):
        text = JsonText(content.encode())
        text.remove(("a", index))
        text.add(("a", 2), 5)
        text.remove(("b",))
        assert text.value() == {"a": [*rest, 5]}
        assert text.content.count(b"a, }") == content.count("a, }")


def test_the_command_line_knows_each_agent():
    assert tuple(AGENTS) == reviewing.AGENTS


@pytest.mark.parametrize(
    ("agent", "file", "event", "timeout"),
    [
        pytest.param("claude", ".claude/settings.json", "Stop", 90, marks=pytest.mark.thorough),
        pytest.param("codex", ".codex/hooks.json", "Stop", 90, marks=pytest.mark.thorough),
        ("gemini", ".gemini/settings.json", "AfterAgent", 90_000),
        ("cursor", ".cursor/hooks.json", "stop", 90),
    ],
)
def test_the_installed_command_runs_and_uninstalling_leaves_nothing(repo, agent, file, event, timeout):
    before = repo.write({"src/a.py": ""}).commit().everything()
    installed = repo.signoff(
        "hook", "install", agent, "--timeout", 90, "--check", "a=echo 'b c'", cwd="src", fresh=True
    )
    assert installed.code == 0 and file in installed.out
    settings = json.loads(repo.read(file))
    (entry,) = settings["hooks"][event]
    (handler,) = [entry] if agent == "cursor" else entry["hooks"]
    assert (handler["timeout"], settings.get("version")) == (timeout, 1 if agent == "cursor" else None)

    assert repo.signoff("hook", "uninstall", agent).code == 0
    assert repo.everything() == before and not (repo.root / file).parent.exists()
    ran = subprocess.run(handler["command"], shell=True, cwd=repo.root, input=b"{}", capture_output=True)
    assert (ran.returncode, ran.stdout) == (0, b"{}\n")
