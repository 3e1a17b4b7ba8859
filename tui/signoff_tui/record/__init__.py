"""A run as something to read: plain text, Markdown for a pull request, or one HTML page."""
