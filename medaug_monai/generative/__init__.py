"""What GAN families build on, and the bundles and transforms that they yield."""
