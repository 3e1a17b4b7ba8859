"""Reads a change: which of it is source, which is test, and which is only moved."""
