"""The search behind other libraries' interfaces: SciPy's and scikit-learn's."""
