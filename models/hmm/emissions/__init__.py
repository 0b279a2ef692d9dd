"""What the states emit: each distribution, and its part in EM."""
