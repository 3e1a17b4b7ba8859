"""A config file as people type it chooses the model that they meant, or says what is wrong."""

import pytest

from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import UsageError

LAPTOP = '[profiles.laptop]\nmodel = "qwen"\nbase_url = "http://127.0.0.1:1/v1"\n'


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-is-never-sent")

    def choose(config, **flags):
        (tmp_path / "config.toml").write_text(config)
        return choose_models(ModelFlags(**flags)).first

    return choose


def test_blanks_and_letter_case_change_nothing(chosen):
    typed = 'model = "Laptop "\n' + LAPTOP.replace('v1"', 'v1 "') + 'protocol = "Text"\n'
    assert chosen(typed) == chosen(f'model = "laptop"\n{LAPTOP}protocol = "text"\n')


def test_a_mistyped_profile_does_not_become_a_model_at_the_default_provider(chosen):
    with pytest.raises(UsageError, match=r"no profile `laptpo`\. Did you mean `laptop`"):
        chosen(LAPTOP, model="laptpo")
    assert chosen(LAPTOP, model="laptpo", base_url="http://127.0.0.1:2/v1").model == "laptpo"
    assert chosen('[profiles."gpt-4o-mine"]\n', model="gpt-4o-mini").name == ""


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("model = “laptop”", 'line 1.*straight "quotes"'),
        ('model =\u00a0"laptop"', "no-break space"),
        ("langsmith = True", "true and false in lower case"),
        ('[limits]\nmax_cost_usd = "2"', "limits.*A number, true and false take no quotes"),
        ('model = "laptop"\n' + LAPTOP.replace("http://", ""), "the base_url of profile laptop"),
    ],
)
def test_a_bad_config_file_names_the_cause(chosen, config, words):
    with pytest.raises(UsageError, match=words):
        chosen(config)
