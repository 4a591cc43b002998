"""The computations behind the Tune page."""
