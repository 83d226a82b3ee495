"""A classifier trained on real images accepts or rejects synthetic ones."""
