"""Plots, tables and the HTML page, for studies and tuning alike."""
