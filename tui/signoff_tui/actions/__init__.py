"""What a person may do to a run. What each action then does is in `flows/`."""
