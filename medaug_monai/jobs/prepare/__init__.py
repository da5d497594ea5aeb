"""`medaug prepare`."""
