"""What surrounds a run's panes: the status line, the bottom panel, and the keyboard."""
