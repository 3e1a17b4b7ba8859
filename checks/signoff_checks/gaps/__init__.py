"""Finds the changed lines that the tests do not hold. `search.py` is the entry, and `report.py` the result."""
