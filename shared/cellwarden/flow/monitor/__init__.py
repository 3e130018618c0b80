"""Learns reference runs without labels, and tests whether a new run looks like them."""
