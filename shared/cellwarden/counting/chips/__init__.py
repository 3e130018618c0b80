"""A chip: where its spots lie, what their counts say about the seeding, and a simulator."""
