"""A flow carries out one action: it asks the person what it needs to, and records the result in the journal."""
