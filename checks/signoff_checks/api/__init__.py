"""What a patch breaks for the users of its Python names. `changes.py` is the entry."""
