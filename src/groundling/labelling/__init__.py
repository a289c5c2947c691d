"""Makes a detection dataset from captioned photos and clips, and lets a person review it."""
