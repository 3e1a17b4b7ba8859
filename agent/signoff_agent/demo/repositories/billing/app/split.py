def split(cents, people):
    """Each person's share of a bill."""
    share = cents // people
    return [share] * people
