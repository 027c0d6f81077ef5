"""Estimators that search their own settings, and the model file."""
