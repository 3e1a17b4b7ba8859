"""Whatever the file and the edit, only what was meant changes."""

import codecs

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from signoff_agent.proposers.builtin.tools.edit import replaced
from signoff_agent.proposers.builtin.tools.splice import spliced, view
from signoff_agent.proposers.builtin.tools.workspace import Refused
from support.properties import seeded

WORDS = st.text("abc =()'", min_size=1, max_size=8).filter(str.strip)
ROWS = st.lists(st.binary(max_size=6).filter(lambda row: not {10, 13, 0xEF} & set(row)), max_size=8)
ENDING = st.sampled_from([b"\n", b"\r\n"])


@st.composite
def around_a_line(draw):
    """The bytes before and after one line's text: any mark, endings and encoding."""
    before = b"".join(row + draw(ENDING) for row in draw(ROWS))
    after = b"".join(draw(ENDING) + row for row in draw(ROWS))
    return draw(st.sampled_from([b"", codecs.BOM_UTF8])) + before, after


@seeded
@given(around_a_line(), WORDS)
def test_every_byte_outside_the_edit_is_kept(around, new):
    before, after = around
    content = before + b"OLD LINE" + after
    edited = replaced(view(content), "OLD LINE", f"NEW LINE {new}")
    assert spliced(content, edited) == before + f"NEW LINE {new}".encode() + after


@seeded
@given(st.binary(max_size=60))
def test_a_view_that_was_not_changed_gives_the_same_bytes(content):
    assert spliced(content, view(content)) == content


@seeded
@given(st.lists(WORDS, max_size=5), WORDS, WORDS)
def test_text_that_is_there_twice_is_never_guessed_at(others, old, new):
    with pytest.raises(Refused):
        replaced("\n".join([old, *others, old]), old, new)


@seeded
@given(st.lists(st.integers(0, 2), min_size=2, max_size=5), st.integers(1, 3), st.sampled_from(["    ", "\t"]))
def test_an_edit_that_is_indented_less_lands_at_the_files_depth(depths, shift, unit):
    assume(min(depths) == 0)

    def block(word, more, unit):
        return "\n".join(f"{unit * (depth + more)}{word}_{n}" for n, depth in enumerate(depths))

    text = f"top\n{block('old', shift, unit)}\nend\n"
    assert replaced(text, block("old", 0, "    "), block("new", 0, "    ")) == text.replace("old", "new")
