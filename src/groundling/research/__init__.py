"""Protocols that join training to true boxes or precomputed features, and the papers' tables."""
