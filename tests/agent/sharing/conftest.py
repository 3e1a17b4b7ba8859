import os
from unittest.mock import patch

import pytest

from signoff_agent.approval.roles import USUAL
from signoff_agent.team.setup import migrate
from support.team import Team


@pytest.fixture
def team(postgres, repo, model, tmp_path, monkeypatch):
    """`repo` is the CI machine's checkout. Nobody has a role yet."""
    made = Team(postgres, repo, tmp_path)
    with patch.dict(os.environ, SIGNOFF_TEAM=made.address("owner")):
        migrate(USUAL)
    monkeypatch.setenv("SIGNOFF_TEAM", made.address("ci"))
    return made
