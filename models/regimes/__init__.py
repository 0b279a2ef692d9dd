"""The models that label each day with a regime."""
