"""Teach in the background, so that the review goes on and every tab can watch it."""

import atexit
import threading
from dataclasses import asdict
from typing import Any

from groundling.cancellation import Cancelled, cancelled_by
from groundling.errors import GroundlingError
from groundling.labelling.review import Review


class BackgroundTeach:
    """One Teach at a time. `status` is what the page shows of the running one, or of the last."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self.status: dict[str, Any] = {"state": "idle"}
        self._lock, self._stop = threading.Lock(), threading.Event()

    def start(self, runtime: str) -> None:
        """A second press, from any tab, joins the Teach that is running."""
        with self._lock:
            if self.status["state"] != "running":
                self._stop.clear()
                self._show("Starting", 0, None)
                thread = threading.Thread(target=self._run, args=[runtime], daemon=True)
                thread.start()
                # Python can crash if it ends while a thread is inside a network. These run in
                # reverse order.
                atexit.register(thread.join)
                atexit.register(self.stop)

    def stop(self) -> None:
        self._stop.set()

    def _show(self, step: str, done: int, total: int | None) -> None:
        self.status = {"state": "running", "step": step, "done": done, "total": total}

    def _run(self, runtime: str) -> None:
        status: dict[str, Any] = {"state": "failed", "error": "The server's terminal says why."}
        try:
            with cancelled_by(self._stop):
                lesson = self.review.teach(runtime=runtime, on_progress=self._show)
            status = asdict(lesson) | {"state": "finished", "model": str(lesson.model)}
        except Cancelled:
            status = {"state": "idle"}
        except (GroundlingError, OSError) as error:
            status["error"] = str(error)
        finally:
            self.status = status
