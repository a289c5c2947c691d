"""Boxes over time.

A clip is read in short `segments`, each of which ends on a keyframe. The model looks at those
keyframes that the `schedule` asks for. Its `detections` are matched to the `tracks` of the things
seen before, whose boxes follow the pixels through the frames in between (`motion`). A text that
means one thing keeps to one track, its `referent`. `following` joins these into a stream, and
`masks` keeps recent frames for the masks of its boxes.
"""

from groundling.tracking.following import track_texts

__all__ = ["track_texts"]
