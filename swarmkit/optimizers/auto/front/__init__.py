"""Auto for several goals."""
