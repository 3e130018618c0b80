"""A simulated printer with its lids, liquids, camera and operator, behind the real drivers."""
