"""Class decomposition (DeTraC): subclasses from clusters of pretrained features."""
