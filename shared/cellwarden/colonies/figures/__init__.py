"""The figures of one image, and of a culture over its days."""
