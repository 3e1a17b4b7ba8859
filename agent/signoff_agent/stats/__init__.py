"""What the user's own runs achieved, and what they cost."""
