"""The default method: evidence from the backbones, reasoning over triads, and learned offsets."""
