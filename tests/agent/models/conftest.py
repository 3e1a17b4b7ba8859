import json

import pytest


@pytest.fixture
def config(tmp_path):
    return (tmp_path / "config.toml").write_text


@pytest.fixture
def profile(config, model):
    """Writes the profile that runs use. It is at the loopback server unless it says otherwise."""

    def write(**settings):
        settings.setdefault("base_url", model.url)
        rows = (f"{key} = {json.dumps(value, separators=(',', '='))}\n" for key, value in settings.items())
        config(f"[profiles.test-model]\n{''.join(rows)}")

    return write
