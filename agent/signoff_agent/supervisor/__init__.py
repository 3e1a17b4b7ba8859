"""The loop that takes a task to a signed-off patch. Start at graph.py; each node has a file, with its router."""
