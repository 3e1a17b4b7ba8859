"""Going through a stored run again."""
