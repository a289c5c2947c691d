"""Reads photos, clips and subtitles as upright pixels and timed text."""
