"""Pix2PixHD (Wang et al., 2018), as a part that families build on."""
