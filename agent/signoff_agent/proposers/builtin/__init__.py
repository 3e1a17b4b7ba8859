"""Signoff's own proposer: a model with tools. Start at proposer.py."""
