"""The panes of a run's screen and of its brief."""
