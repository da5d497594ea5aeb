"""The first-party plugins. Each uses only the public names of `medaug_monai`, as a third party would."""
