"""The MONAI side: base classes, `Augmentd`, seeding, records and the inverse. Only this package knows MetaTensor."""
