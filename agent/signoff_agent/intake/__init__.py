"""Where a task comes from: words, a CI log, or the last good commit."""
