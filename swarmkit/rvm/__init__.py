"""The Relevance Vector Machine: kernels, the solver, cross-validation and estimators."""
