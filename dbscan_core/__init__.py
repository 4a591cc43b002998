"""Exact DBSCAN: arrays in, arrays out."""
