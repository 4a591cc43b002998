"""DBSCAN Explorer: tables, recipes, charts, the app and the command line."""
