"""From an image to its irises: the one inference pipeline and its results."""
