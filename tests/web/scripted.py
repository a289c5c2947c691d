"""Stand-ins for a model, for tests that must know what the page should show."""

import threading

from groundling import Match
from groundling.match import Condition, Explanation, Matches


def match(text, box, score=0.9, conditions=(), cues=None, **more):
    verdicts = tuple(Condition(words, chance, chance >= 0.5) for words, chance in conditions)
    return Match(box, score, text, explanation=Explanation((), (), cues or {}, verdicts), **more)


class Scripted:
    """Answers every text with those of its boxes that reach the threshold."""

    threshold = 0.5

    def __init__(self, *boxes):
        self.boxes = sorted(boxes, key=lambda box: -box.score)

    def find(self, photo, text, threshold, **_):
        best = {box.text: box for box in reversed(self.boxes)}
        misses = [box for box in best.values() if box.score < threshold]
        return Matches([box for box in self.boxes if box.score >= threshold], misses)

    ground = find


class SquareFinder:
    """Follows the white square of `sliding_square`, but misses it on frames 8 to 11."""

    threshold = 0.5

    def __init__(self):
        self.frames_seen, self.may_go_on = 0, threading.Event()
        self.may_go_on.set()

    def track(self, frames, text, threshold, masks=False):
        for frame in frames:
            self.may_go_on.wait()
            self.frames_seen += 1
            box = frame.photo.pixels().convert("L").point(lambda v: v > 128).getbbox()
            if box and not 8 <= frame.index <= 11 and (threshold or 0) <= 0.9:
                yield Match(box, 0.9, text, time=frame.time, frame=frame.index, track_id=1)


def crowded_caption(count):
    """A caption, and a box for each of its phrases. All start at nearly one corner."""
    caption, boxes = "", []
    for index in range(count):
        words = f"thing number {index}"
        span = len(caption), len(caption) + len(words)
        boxes.append(match(words, (300 + index, 5 + index, 380, 120), span=span))
        caption += f"{words} 🌞 "
    return caption, boxes


# Labels that hide each other, stick out of the photo or are cut short, by their words.
UNREADABLE_LABELS = """
  const labels = [...document.querySelectorAll(".box span")].filter((l) => l.checkVisibility());
  const stage = document.querySelector("#stage").getBoundingClientRect();
  const shared = (a, b) => Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left) - 0.5)
    * Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) - 0.5);
  return labels.filter((label) => {
    const own = label.getBoundingClientRect();
    return label.scrollWidth > label.clientWidth + 1 || shared(own, stage) < 0.99 * shared(own, own)
      || labels.some((other) => other !== label && shared(own, other.getBoundingClientRect()));
  }).map((label) => label.textContent);
"""
