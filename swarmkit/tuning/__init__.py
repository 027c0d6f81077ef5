"""Estimators that search their own settings, and the splits that score them."""
