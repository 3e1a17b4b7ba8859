"""What proves each kind of task, once nothing is broken."""
