"""Regression trees stored as arrays, and bagging over them, as scikit-learn estimators."""
