"""Where the team's database is. That comes from the user alone, never from a repository."""

import os
import re
from urllib.parse import unquote

from signoff_agent.config import load_config


def team_address() -> str:
    """Empty for someone who works alone."""
    return os.environ.get("SIGNOFF_TEAM", "").strip() or load_config().team


def passwords(address: str) -> set[str]:
    """In each spelling that a message could quote."""
    found = [*re.findall(r"://[^:/@]*:(.+)@", address), *re.findall(r"password\s*=\s*'?([^&'\s]+)", address)]
    return {
        spelling for word in (*found, os.environ.get("PGPASSWORD", "")) for spelling in (word, unquote(word)) if word
    }
