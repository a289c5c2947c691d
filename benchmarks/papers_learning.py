"""Whether `dtmr` and `icr` learn with no priors, beside controls that should not.

python benchmarks/papers_learning.py                  # on generated scenes, with no backbone
python benchmarks/papers_learning.py --photos DATA    # `icr` on real photos and captions
"""

import sys
import time
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import groundling
from groundling.methods.parts.regions import WITHOUT_PRIORS
from groundling.research.experiments import Lab, Recipe
from groundling.research.setups import Setup
from groundling.research.tables import summarise

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from methods.generated import accuracy, kitchen, learn, scenes, shelf

# For each method: its scenes, how many to test on, its schedule, and the controls.
GENERATED = {
    "dtmr": (
        shelf,
        500,
        {"epochs": 2, "learning_rate": 1e-3},
        {"the paper's independent pairs": {"joint": False, "word_gain": 1.0}},
    ),
    "icr": (
        kitchen,
        2000,
        {"epochs": 2, "learning_rate": 2e-3},
        {
            "no reasoning": {"iterations": 0},
            "half-open gates and a hard maximum": {"gate_bias": 0.0, "temperature": 0.0},
        },
    ),
}
ON_PHOTOS = {
    "largest box": Recipe("icr", WITHOUT_PRIORS, control="largest"),
    "icr": Recipe("icr", WITHOUT_PRIORS),
    "icr, shuffled texts": Recipe("icr", WITHOUT_PRIORS, shuffled=True),
    "icr, no reasoning": Recipe("icr", WITHOUT_PRIORS | {"iterations": 0}),
}


def on_generated_scenes(name, count, seed):
    world, tested, schedule, controls = GENERATED[name]
    training, test = scenes(world, count, seed=0), scenes(world, tested, seed=2)

    def show(label, method):
        figures = ", ".join(f"{needs} {100 * x:.1f}" for needs, x in accuracy(method, test).items())
        print(f"{name}, {label}: {figures}", flush=True)

    for label, settings in {"as it is": {}, **controls, "shuffled": {"shuffled": True}}.items():
        start = time.process_time()
        method = learn(name, training, seed, **schedule, **settings)
        show(f"{label} ({time.process_time() - start:.0f} s)", method)
        if (name, label) == ("dtmr", "as it is"):
            method.settings = replace(method.settings, delta3=0.0)
            show("the same weights without their pairs", method)


def on_photos(data, seeds):
    with TemporaryDirectory() as folder:
        lab = Lab(Path(folder), groundling.load(cache_features=True).encoder)
        for label, recipe in ON_PHOTOS.items():
            figures = summarise(lab.results(recipe, Setup(data, data), seeds))
            by_seed = ", ".join(f"{each:.1f}" for each in figures["micro"]["seeds"])
            whole, other = (figures[name]["mean"] for name in ("micro", "other_half"))
            print(f"{label}: {whole:.1f} ({by_seed}); the other half {other:.1f}", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="a dataset with train and test splits")
    parser.add_argument("--method", choices=GENERATED, help="only this one, on generated scenes")
    parser.add_argument("--scenes", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0, help="for generated scenes")
    arguments = parser.parse_args()
    if arguments.photos:
        on_photos(arguments.photos, seeds=3)
    else:
        for name in [arguments.method] if arguments.method else GENERATED:
            on_generated_scenes(name, arguments.scenes, arguments.seed)
