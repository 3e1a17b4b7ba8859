"""Small screens that lie over another, and give back an answer."""
