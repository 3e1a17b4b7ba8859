"""What screens are built of. These know nothing about a run."""
