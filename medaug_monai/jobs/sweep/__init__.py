"""`medaug sweep`."""
