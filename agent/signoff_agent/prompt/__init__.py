"""What any proposer is told: the task, the failures, and outside text marked as such."""
