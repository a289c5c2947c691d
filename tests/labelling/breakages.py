"""Breaks a labelling run at every point in turn, and checks what a second run makes of it.

Run as a script, since it forks: `python -m labelling.breakages kill|full FOLDER`.
"""

import os
import resource
import shutil
import signal
import sys
from functools import partial
from itertools import count
from pathlib import Path

from labelling.painted import PaintModel, contents, painted, small_collection

from groundling.errors import GroundlingError
from groundling.labelling.review import Review
from groundling.labelling.run import label


def kill_at(step, out):
    """Before the `step`th time that anything in `out` is moved or removed, or a database opened."""
    steps = count()

    def hook(event, arguments):
        is_change = event in ("os.rename", "os.remove", "os.rmdir", "sqlite3.connect")
        if is_change and str(arguments[0]).startswith(str(out)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def fill_disk_at(step, out):
    """Writes stop short part of the way through a file, as they do on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (300 + step * 9001,) * 2)


def main(breakage, folder):
    table, out = small_collection(folder / "data"), folder / "out"
    # The broken run replaces an earlier one's files, and removes some.
    label(table, folder / "earlier", model=PaintModel(), format="yolo", classes="dog")
    review = Review(folder / "earlier")
    review.reject(review.page()[0].id)
    table.with_name("empty.png").unlink()
    painted(ship=(50, 50, 90, 90)).save(table.with_name("corrupt.png"))
    again = partial(label, table, model=PaintModel(), classes="dog,ship", prune=True)
    again(shutil.copytree(folder / "earlier", folder / "unbroken"))
    for step in count():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(folder / "earlier", out)
        if not (child := os.fork()):
            breakage(step, out)
            status = 2
            try:
                again(out)
                status = 0
            except (OSError, GroundlingError):
                status = 1
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 1, -signal.SIGKILL)
        again(out)
        assert contents(out) == contents(folder / "unbroken"), f"broken at step {step}"
        if status == 0:
            break
    print(step)


if __name__ == "__main__":
    main({"kill": kill_at, "full": fill_disk_at}[sys.argv[1]], Path(sys.argv[2]))
