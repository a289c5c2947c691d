"""How the review page's speed depends on a run's size, in headless Chromium.

    python benchmarks/review_speed.py

Each run has ten boxes a picture, in ten classes, and half its pictures accepted. No model is used.
The two sizes take turns, so that a busy machine slows both alike.
"""

import random
import shutil
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import Page, sync_playwright

from groundling import sample_photos
from groundling.export.pictures import Label, Picture
from groundling.labelling.class_table import seek
from groundling.labelling.collection import add_picture, settle
from groundling.labelling.copies import Copies
from groundling.labelling.decisions import Editor
from groundling.labelling.store import Store
from groundling.labelling.suggestions import Suggester
from groundling.web.app import make_app
from groundling.web.server import listen, make_server

SIZES, ROUNDS = (100, 100_000), 15
NAMES = [f"class {number}" for number in range(10)]

# Milliseconds from a key until the server has stored it and the page shows the result.
TIME_A_KEY = """(key) => new Promise((resolve) => {
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const check = () => document.body.ariaBusy === "false" && resolve(performance.now() - start);
  new MutationObserver(check).observe(document.body, { attributes: true });
})"""


def make_run(folder: Path, boxes: int) -> None:
    scores = random.Random(0)
    copy = Copies(folder).add((sample_photos.FOLDER / "soccer.jpg").read_bytes())
    with Store(folder).creating() as db:
        suggest = Suggester(db, seek(db, {name: name for name in NAMES}), "")
        for number in range(boxes // len(NAMES)):
            labels = tuple(
                Label((30 * n, 50, 30 * n + 60, 150), scores.random(), name)
                for n, name in enumerate(NAMES)
            )
            key = str(number)
            about = {"group": key, "fingerprint": key, "copy": copy}
            picture = Picture(f"{key}.jpg", "", key, 640, 480, labels, **about)
            suggest(id := add_picture(db, picture), picture)
            if number % 2:
                editor = Editor(db, "benchmark")
                editor.record(editor.accept_picture(id))
        settle(db)


def serve(folder: Path, stack: ExitStack) -> str:
    app = make_app(SimpleNamespace(threshold=0.5), folder)
    server, listener = make_server(app), stack.enter_context(listen(0))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    stack.callback(thread.join)
    stack.callback(setattr, server, "should_exit", True)
    return f"http://127.0.0.1:{listener.getsockname()[1]}/review?token={app.tokens.printed}"


def one_round(page: Page, address: str) -> dict[str, float]:
    page.goto("about:blank")
    start = time.perf_counter()
    page.goto(address)
    page.wait_for_function("() => document.body.ariaBusy === 'false'")
    times = {"Open the page": 1000 * (time.perf_counter() - start)}
    keys = {"One decision": "r", "Undo": "u", "Next undecided": "n", "Open the grid": "g"}
    return times | {case: page.evaluate(TIME_A_KEY, key) for case, key in keys.items()}


def main() -> None:
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for size in SIZES:
            make_run(folder / str(size), size)
        addresses = {size: serve(folder / str(size), stack) for size in SIZES}
        chromium = stack.enter_context(sync_playwright()).chromium
        page = chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for _ in range(ROUNDS):
            for size, address in addresses.items():
                for case, milliseconds in one_round(page, address).items():
                    times[case][size].append(milliseconds)
    print("Median milliseconds at", " and ".join(f"{size:,}" for size in SIZES), "boxes")
    for case, by_size in times.items():
        print(f"{case:16}", *(f"{statistics.median(x):7.0f}" for x in by_size.values()))


if __name__ == "__main__":
    main()
