"""Results to Plotly figures, as plain dictionaries: building Plotly objects is too slow for a drag."""
