"""The words and tables of `signoff bench` and `signoff stats`."""
