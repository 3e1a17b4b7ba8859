"""Carries runs to and from the team's database, as exports, and does the work that is queued there."""
