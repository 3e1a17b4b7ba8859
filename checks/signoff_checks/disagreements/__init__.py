"""Finds inputs on which two passing patches disagree, and turns a person's choice into a test."""
