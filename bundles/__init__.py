"""The MONAI bundles that ship in the wheel, one folder each."""
