"""What the bench runs, and the four places that tasks come from."""
