"""Data sets, labels, augmentation and rendered eyes."""
