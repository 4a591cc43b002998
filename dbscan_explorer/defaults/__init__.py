"""What the user has chosen, and the app's choice for everything that they have left open."""

from dbscan_explorer.defaults.space import FirstSpace, first_space

__all__ = ["FirstSpace", "first_space"]
