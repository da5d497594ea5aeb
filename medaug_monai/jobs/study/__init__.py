"""`medaug study`."""
