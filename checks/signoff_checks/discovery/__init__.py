"""Finds the projects in a repository, and the checks that each of them implies."""
