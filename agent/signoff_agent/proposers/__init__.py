"""Whoever writes the patch: Signoff's own model loop, or any command."""
