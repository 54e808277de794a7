"""Scoring a generator: back-translation, image metrics, memorisation, and the report."""
