"""A supervised network's view of each class, and the shares of the classes in a run."""
