"""Reads source code, in each language whose tests Signoff can run."""
