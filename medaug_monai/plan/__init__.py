"""Turns the effects of drawn steps into the fewest passes over the voxels. Arrays in, arrays out; no MONAI."""
