"""Augmented scans: made from their files, drawn for people, and exported as ITK transforms."""
