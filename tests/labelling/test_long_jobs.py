import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from labelling.painted import PaintModel, contents, painted, write_table

from groundling import GroundlingError
from groundling.labelling.labeller import MAX_FRAMES, labelling_model
from groundling.labelling.run import label
from groundling.labelling.store import working_in
from groundling.media.photos import open_photo

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")

PEAK_MEMORY = """
import sys
from labelling.painted import PaintModel
from groundling.labelling.run import label
label(*sys.argv[1:], model=PaintModel())
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return int(done.stdout)


@pytest.mark.parametrize("breakage", ["kill", "full"])
def test_a_run_broken_at_any_point_ends_with_the_same_bytes(tmp_path, breakage):
    points_tried = python("-m", "labelling.breakages", breakage, tmp_path)
    assert points_tried > 10


def test_finished_work_is_not_done_again(table, out, tmp_path):
    class Interrupted(PaintModel):
        def _rank(self, *arguments):
            if len(self.asked) == 2:
                raise KeyboardInterrupt
            return super()._rank(*arguments)

    with pytest.raises(KeyboardInterrupt):
        label(table, out, model=Interrupted())
    label(table, out, model=(resumed := PaintModel()))
    assert resumed.asked == [["dog", "ship"]]
    label(table, tmp_path / "unbroken", model=PaintModel())
    assert contents(out) == contents(tmp_path / "unbroken")


def test_two_runs_cannot_share_a_folder(table, out, model):
    with working_in(out), pytest.raises(GroundlingError, match="Another groundling"):
        label(table, out, model=model)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_flat_at_ten_times_the_photos(tmp_path):
    painted((320, 240), ship=(20, 10, 60, 50)).save(tmp_path / "0.jpg")
    for number in range(1, 2000):
        (tmp_path / f"{number}.jpg").hardlink_to(tmp_path / "0.jpg")
    peaks = []
    for count in 200, 2000:
        rows = [(f"{number}.jpg", "a ship") for number in range(count)]
        table = write_table(tmp_path / f"{count}.csv", rows)
        peaks.append(python("-c", PEAK_MEMORY, table, tmp_path / f"out{count}"))
    assert peaks[1] < 1.2 * peaks[0]


def test_features_pile_up_neither_in_memory_nor_on_disk(tiny_model, features_folder, monkeypatch):
    one = tiny_model.encoder.regions(open_photo(np.zeros((24, 32, 3), "u1"))).arrays().values()
    allowance = MAX_FRAMES * sum(array.nbytes for array in one)  # tiny features are far smaller
    monkeypatch.setattr("groundling.labelling.labeller.REMEMBERED_BYTES", allowance)
    encoder = labelling_model(tiny_model.stored, "torch").encoder
    on_disk = set(features_folder.rglob("*"))
    photos = np.random.default_rng(0).integers(0, 256, (3 * MAX_FRAMES, 24, 32, 3), "u1")
    seen = [weakref.ref(encoder.regions(open_photo(pixels)).semantic) for pixels in photos]
    assert sum(features() is not None for features in seen) <= MAX_FRAMES
    assert set(features_folder.rglob("*")) == on_disk
