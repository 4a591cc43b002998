"""The searches behind the fits and the hierarchy. Nothing here is public."""
