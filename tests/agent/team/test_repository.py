"""All clones of a repository give it one name."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from signoff_agent.config.keys import passwords
from signoff_agent.team.repository import name_of
from support.properties import seeded

WORD = st.from_regex(r"[a-z][a-z0-9-]{1,8}", fullmatch=True)
FORMS = ("https://{}/{}", "https://ci:t0ken@{}:8443/{}.git", "git@{}:{}.git", "ssh://git@{}:22/{}/", "{}:{}")


@seeded
@given(WORD, st.lists(WORD, min_size=1, max_size=3).map("/".join), st.sampled_from(FORMS))
def test_every_spelling_of_an_origin_gives_its_host_and_path(host, path, form):
    assert name_of(form.format(f"{host}.invalid", path.upper()), Path("/")) == f"{host}.invalid/{path}"


def test_a_local_origin_has_the_name_that_it_gives_itself():
    assert {name_of(address, Path("/srv/clone")) for address in ("/srv/shop", "../shop/.git", "file:///srv/shop")} == {
        "/srv/shop"
    }


def test_a_password_is_found_in_both_kinds_of_address():
    assert passwords("postgresql://me:a%40b@host/db") == {"a%40b", "a@b"}
    assert passwords("host=db password='word' user=me") == {"word"}
