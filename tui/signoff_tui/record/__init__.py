"""A run's brief as a document: Markdown for a pull request, or one HTML page."""
