"""The runs on this machine: opening one, listing them all, and removing old ones."""
