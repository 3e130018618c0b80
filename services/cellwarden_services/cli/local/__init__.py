"""A whole facility on one machine, with no Docker and no root."""
