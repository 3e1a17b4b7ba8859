"""The gate inside another agent: its settings, its hooks' events, and what Signoff answers."""
