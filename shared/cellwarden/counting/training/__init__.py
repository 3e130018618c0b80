"""Trains the counter's network: the shipped one from nothing, and a lab's own from that."""
