"""Adds to and removes from a JSON file that may have comments, and leaves every other byte as it is."""

import json
import re
from collections.abc import Iterator
from typing import Any

import tree_sitter
import tree_sitter_javascript
from tree_sitter import Node

Place = tuple[str | int, ...]
"""Keys and indexes, from the top."""


class JsonText:
    """JavaScript's grammar finds the places. Raises ValueError for anything but JSON, comments and trailing commas."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._newline = b"\r\n" if b"\r\n" in content else b"\n"
        indented = re.search(rb'(?m)^([ \t]+)"', content)
        self._step = indented[1] if indented else b"  "
        self.value()

    def value(self) -> Any:
        plain = bytearray(self.content)
        for node in filter(_is_extra, _walk(self._root())):
            plain[_start(node) : _end(node)] = re.sub(rb"[^\n]", b" ", self.content[_start(node) : _end(node)])
        return json.loads(plain.decode("utf-8-sig"))

    def add(self, place: Place, value: object) -> None:
        """The last part of `place` is a new key, or a list's length."""
        container, key = self._at(place[:-1]), place[-1]
        outer = self._indent_at(_start(container))
        text = f"{json.dumps(key)}: " * isinstance(key, str) + json.dumps(value, indent=self._step.decode())
        added = f"\n{text}".encode().replace(b"\n", self._newline + outer + self._step)
        *_, last, closer = container.children
        space = self.content[_end(last) : _start(closer)]
        self._splice(_end(last), _start(closer), added + (space if b"\n" in space else self._newline + outer))
        if (items := _items(container)) and not _comma_after(items[-1]):
            self._splice(_end(items[-1]), _end(items[-1]), b",")

    def remove(self, place: Place) -> None:
        node = self._at(place)
        item = node.parent if node.parent and node.parent.type == "pair" else node
        assert item.parent
        items = _items(item.parent)
        comma = _comma_after(item) or (_comma_after(items[-2]) if items[1:] else None)
        start = len(self.content[: _start(item)].rstrip())
        if item.prev_sibling and item.prev_sibling.type == "comment" and b"\n" not in self._rest_of_line(item, comma):
            start = _start(item)  # or what follows would become part of the comment
        spans = [(start, _end(item)), *([(_start(comma), _end(comma))] if comma else [])]
        for span in sorted(spans, reverse=True):
            self._splice(*span, b"")

    def _rest_of_line(self, item: Node, comma: Node | None) -> bytes:
        """The blanks that follow the item and its comma."""
        rest = self.content[max(_end(item), _end(comma or item)) :]
        return rest[: len(rest) - len(rest.lstrip())]

    def _root(self) -> Node:
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))
        return parser.parse(b"(" + self.content + b"\n)").root_node  # a bare object would be read as a block

    def _at(self, place: Place) -> Node:
        node = next(node for node in _walk(self._root()) if node.type == "object")
        for key in place:
            if isinstance(key, int):
                node = _items(node)[key]
            else:  # of two equal keys, the later counts
                node = {json.loads(_items(pair)[0].text or b""): _items(pair)[1] for pair in _items(node)}[key]
        return node

    def _indent_at(self, offset: int) -> bytes:
        line = self.content[:offset].rpartition(b"\n")[2]
        return line[: len(line) - len(line.lstrip())]

    def _splice(self, start: int, end: int, text: bytes) -> None:
        self.content = self.content[:start] + text + self.content[end:]


def _start(node: Node) -> int:
    return node.start_byte - 1


def _end(node: Node) -> int:
    return node.end_byte - 1


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _walk(child)


def _items(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _next_token(node: Node) -> Node | None:
    following = node.next_sibling
    return _next_token(following) if following and following.type == "comment" else following


def _comma_after(item: Node) -> Node | None:
    following = _next_token(item)
    return following if following and following.type == "," else None


def _is_extra(node: Node) -> bool:
    following = _next_token(node) if node.type == "," else None
    return node.type == "comment" or (following is not None and following.type in ("]", "}"))
