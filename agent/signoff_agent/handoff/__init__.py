"""Handing a run to someone else: its brief, its export, and the call for a person."""
