"""Boxes over time.

The model looks at a few frames a second (`stretches`). What it sees there is linked into tracks
(`tracks`), whose boxes follow the pixels through the frames in between (`motion`). A text that
means one thing then keeps to one track (`referent`).
"""

from groundling.tracking.following import track_clip, track_texts

__all__ = ["track_clip", "track_texts"]
