"""Photos, clips and subtitles into upright pixels and timed text."""
