"""Sorts a change into source, tests and code that only moved."""
