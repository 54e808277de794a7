"""The InceptionV3 classifier that reads signs back."""
