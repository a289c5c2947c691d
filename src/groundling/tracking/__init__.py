"""Boxes over time.

The model looks at a few frames a second (`stretches`). What it sees there is matched to the things
seen before (`linking`), whose boxes follow the pixels through the frames in between (`motion`,
`tracks`). A text that means one thing then keeps to one track (`referent`).
"""

from groundling.tracking.following import track_clip, track_texts

__all__ = ["track_clip", "track_texts"]
