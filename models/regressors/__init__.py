"""Tree regressors that forecast from windows of bars."""
