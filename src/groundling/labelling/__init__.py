"""Captioned photos and clips into a detection dataset, and its review."""
