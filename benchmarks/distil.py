"""Teach the shipped adapter further, with the `best` effort as its teacher. No box is read.

    python benchmarks/distil.py DATA [--every 4]

It trains on the expressions of every fourth RefCOCO training photo, and writes the adapter into the
shipped model. Fit the global weights again afterwards.
"""

import json
import shutil
import tempfile
from pathlib import Path

import typer
from fitting_cases import rows_of

import groundling
from groundling.storage import CONFIG, SHIPPED, WEIGHTS


def main(data: Path, every: int = 4) -> None:
    rows = rows_of(data / "refcoco/train.jsonl", every)
    lines = [json.dumps({"file_name": str(row["photo"]), "text": row["text"]}) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        manifest, out = Path(folder, "train.jsonl"), Path(folder, "model")
        manifest.write_text("\n".join(lines), encoding="utf-8")
        record = groundling.train(manifest, out, settings={"max_vocabulary": 0}).stored.training
        shutil.copyfile(out / WEIGHTS, SHIPPED / WEIGHTS)
    config = json.loads((SHIPPED / CONFIG).read_bytes())
    kept = "samples", "held_out_samples", "boxes", "epoch", "seed", "precision"
    config["training"]["distilled_from_best"] = {name: record[name] for name in kept}
    (SHIPPED / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
