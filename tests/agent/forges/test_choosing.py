"""Where a token would go. These tests compute addresses, and send nothing."""

import os
from pathlib import Path

import pytest

from signoff_agent.forges.choosing import forge_of
from signoff_checks.errors import UsageError
from signoff_checks.trees.checkout import Checkout

OWN = '[forges."git.example.invalid"]\n'


@pytest.fixture
def chosen(empty, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hub")
    monkeypatch.setenv("GITLAB_TOKEN", "lab")

    def choose(url, settings=""):
        Path(os.environ["SIGNOFF_CONFIG"]).write_text(settings)
        if url:
            empty.git("config", "remote.origin.url", url)
        forge = forge_of(Checkout(empty.root))
        return f"{forge.api_url} {forge.project} {forge.token}"

    return choose


def test_origin_names_the_project_and_the_user_the_address(chosen):
    for url in ("git@github.com:a/b.js.git", "https://me:pw@GitHub.com/a/b.js/", "ssh://git@github.com:22/a/b.js"):
        assert chosen(url) == "https://api.github.com a/b.js hub"
    assert chosen("git@gitlab.com:a/b/c.git") == "https://gitlab.com/api/v4 a/b/c lab"
    assert chosen("git.example.invalid:a/b", f'{OWN}kind = "GitHub"') == "https://git.example.invalid/api/v3 a/b hub"


@pytest.mark.parametrize(
    ("url", "settings", "complaint"),
    [
        ("", "", "no remote called origin"),
        ("/srv/git/a/b.git", "", "names no project"),
        ("https://github.com/a/../../b", "", "names no project"),
        ("https://github.com:hunter2@git.example.invalid/a/b", "", "No token is sent to git.example.invalid"),
        ("git.example.invalid:a/b", f'{OWN}kind = "gitea"', "gitea"),
        ("git.example.invalid:a/b", f'{OWN}kind = "gitlab"\ntoken = "hunter2"', "unknown field `token`"),
        ("git.example.invalid:a/b", f'{OWN}kind = "gitlab"\ntoken_env = "UNSET"', "Set UNSET"),
        ("git.example.invalid:a/b", f'{OWN}kind = "gitlab"\napi_url = "http://git.example.invalid"', "https://"),
    ],
)
def test_what_is_refused(chosen, url, settings, complaint):
    with pytest.raises(UsageError, match=complaint) as refusal:
        chosen(url, settings)
    assert "hunter2" not in str(refusal.value)
