"""Small edits of a patch's code, and running tests on them. Gaps, proofs and comparisons are all built on these."""
