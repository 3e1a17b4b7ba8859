"""With no failure to point the way, the first request holds the source that the task names."""

import pytest

from signoff_agent.prompt.relevant_files import named_files
from signoff_checks.trees.change import FILE, Entry
from signoff_checks.trees.store import Store
from support.repo import FIXED, TERSE
from support.server import call

FILES = {
    "shop/cart.py": "import os\n\n\nclass CartLine:\n    def unit_price(self): ...\n",
    "shop/util.py": "def total(): ...\n",
    "web/util.py": "def render(): ...\n\n\ndef to_text(): ...\n",
    "web/page.py": "def to_text(): ...\n",
    "test_cart.py": "def unit_price(): ...\n",
    "server.pem": "secret",
}


@pytest.mark.parametrize(
    ("task", "places"),
    [
        ("The total in cart.py is wrong.", {"shop/cart.py": []}),
        ("unit_price is wrong, and so is the total", {"shop/cart.py": [5]}),
        ("CartLine breaks `render`", {"shop/cart.py": [4], "web/util.py": [1]}),
        ("Fix the bug in total.", {"shop/util.py": [1]}),
        ("See web/util.py", {"web/util.py": []}),
        ("to_text in util.py", {}),
        ("test_cart.py cannot read server.pem", {}),
        ("?", {}),
    ],
)
def test_a_name_picks_a_file_if_it_fits_only_one(tmp_path, task, places):
    store = Store(tmp_path / "store")
    empty = store.git("mktree").decode().strip()
    tree = store.edit(empty, {path: Entry(FILE, store.put(text.encode())) for path, text in FILES.items()})
    assert named_files(store, tree, task, lambda path: path.startswith("test_")) == places


@pytest.mark.thorough
def test_the_model_sees_the_named_source_at_once(repo, model):
    repo.commit({"calc.py": FIXED})
    model.says(call("ask_human", question="?"))
    repo.run("add() loses precision")
    assert FIXED.strip() in model.heard(0)


LONG = "def longest(size):\n    return size - 1\n" + "# padding\n" * 2000


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("task", "closing"),
    [("`longest` is off by one", "correct the logic in shop/limits.py"), ("It is wrong", "Find the cause with search")],
)
def test_the_model_is_not_sent_to_a_package_that_only_passes_names_on(empty, model, task, closing):
    test = "import shop\n\n\ndef test_longest():\n    assert shop.longest(3) == 3\n"
    empty.commit({"shop/__init__.py": "from .limits import longest\n", "shop/limits.py": LONG, "test_shop.py": test})
    model.says(call("ask_human", question="?"))
    empty.run(task, *TERSE)
    assert closing in model.heard(0).splitlines()[-1]
