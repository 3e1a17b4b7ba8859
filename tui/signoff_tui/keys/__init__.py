"""Which key does what, and when it may."""
