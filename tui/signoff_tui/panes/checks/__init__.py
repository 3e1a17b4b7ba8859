"""The Checks pane."""
