"""What a machine has to go by: the user's config file and keys, and the providers and agents that are known."""
