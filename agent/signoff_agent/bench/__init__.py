"""Measures Signoff: against a bare agent on tasks with hidden tests, and on the user's own runs."""
