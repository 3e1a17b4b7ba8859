"""What surrounds a run's panes: the status, the request and the steering box."""
