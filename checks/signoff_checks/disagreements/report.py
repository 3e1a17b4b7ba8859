"""What a comparison of two patches found. Journals store these, so this module loads nothing slow."""

import msgspec


class Outcome(msgspec.Struct, frozen=True):
    """What one patch does with an input."""

    text: str
    """In words, on one line, such as `3` or `raises ValueError: empty`."""
    test: str = ""
    """The body of a test that expects this."""
    imports: tuple[tuple[str, str], ...] = ()
    """The names that the test needs, each with its module. A module has none."""
    why: str = ""
    """Why there is no test."""

    @property
    def is_testable(self) -> bool:
        return bool(self.test)


class Disagreement(msgspec.Struct, frozen=True):
    path: str
    function: str
    """With its class, as in `Cart.total`."""
    call: str
    """Such as `split(100, 3)`, or `cart = Cart(); cart.add(3); cart.total()`."""
    trees: tuple[str, str]
    outcomes: tuple[Outcome, Outcome]
    check: str = ""
    test_path: str = ""
    beside: str = ""
    """The test function or class in `test_path` that a new test follows."""
    is_unittest: bool = False

    @property
    def is_testable(self) -> bool:
        """Whether either outcome can become a test. One that hangs cannot."""
        return any(outcome.is_testable for outcome in self.outcomes)


class Comparison(msgspec.Struct, frozen=True):
    disagreements: tuple[Disagreement, ...] = ()
    """The simplest input comes first."""
    calls: int = 0
    """The inputs that both patches were called on."""
    notes: tuple[str, ...] = ()
    """Sentences on what was not compared, and why."""
