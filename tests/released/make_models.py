"""Make the model folders in `v1/`. Only the release that wrote format 1 can do so:

mkdir old && git archive 363d050 src | tar -x -C old
PYTHONPATH=old/src python tests/released/make_models.py
"""

import tempfile
from pathlib import Path

from scenes import write_captioned_scenes

import groundling
from groundling.storage import FORMAT_VERSION

SETTINGS = {"default": {}, "dvsa": {"width": 16, "epochs": 30}}

if __name__ == "__main__":
    assert FORMAT_VERSION == 1, "put commit 363d050 on PYTHONPATH"
    with tempfile.TemporaryDirectory() as folder:
        manifest = write_captioned_scenes(Path(folder), 60)
        for method, settings in SETTINGS.items():
            out = Path(__file__).parent / "v1" / method
            groundling.train(manifest, out, method=method, settings=settings)
            (out / "report.html").unlink()
