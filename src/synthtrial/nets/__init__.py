"""Building blocks that several stages share: backbones, augmentation, the training loop and classifiers."""
