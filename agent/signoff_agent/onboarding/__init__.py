"""Helps a newcomer to name a model, see that it answers, and save it."""
