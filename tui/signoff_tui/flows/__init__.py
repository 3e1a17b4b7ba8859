"""What a key does to a run, from its questions to the journal."""
