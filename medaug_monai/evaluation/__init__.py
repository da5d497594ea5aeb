"""Did synthetic data help? The arms, their comparison, and the report."""
