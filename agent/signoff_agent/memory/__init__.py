"""What accepted, verified runs have taught about a repository."""
