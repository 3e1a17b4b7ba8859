"""Turns stored results into figures, tables and a chart."""
