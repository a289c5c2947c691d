"""Training images a second for the paper-sized DTMR, against the literal version of its equations.

A step is the forward pass, the backward pass, clamping and Adam. Run it on a quiet machine:

    python benchmarks/dtmr_speed.py [--bf16]

Only processors with bfloat16 instructions gain from --bf16.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import torch

from groundling.training.loop import descend
from groundling.training.plan import make_plan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from methods.literal import LiteralDtmr
from methods.made_up import literal_inputs, method_named, sample

EXPRESSIONS, BATCH_SIZE, STEPS = 8, 64, 2
WIDTHS = {"region_width": 2048, "word_width": 300}
# With one thread, processor time is the wall time of a quiet machine.
clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter


def seconds_a_step(loss, optimiser, schedule):
    times = []
    for _ in range(1 + STEPS):  # the first step sets up the optimiser
        start = clock()
        with torch.autocast("cpu", torch.bfloat16, enabled=schedule.bf16):
            value = loss()
        descend(value, optimiser)
        times.append(clock() - start)
    return median(times[1:])


def measure(regions, bf16):
    """Images a second: literal in fp32, and batched."""
    plan = make_plan("dtmr", preset="paper")
    method = method_named("dtmr", **WIDTHS, **plan.initial.settings).train()
    batch = [sample([regions], (1,) * EXPRESSIONS, **WIDTHS) for _ in range(BATCH_SIZE)]
    literal, inputs, schedule = LiteralDtmr(method), literal_inputs(batch[0]), plan.schedule
    # The literal version gets the same fused Adam, so that only the rewrites and batching count.
    adam = schedule.make_optimiser(literal.parameters())
    slow = 1 / seconds_a_step(lambda: literal(*inputs)[0], adam, schedule)
    adam, schedule = method.optimiser(schedule), replace(schedule, bf16=bf16)
    return slow, BATCH_SIZE / seconds_a_step(lambda: method.loss(batch), adam, schedule)


if __name__ == "__main__":
    torch.manual_seed(0)
    print(f"{torch.get_num_threads()} threads, {BATCH_SIZE} images a step; images a second\n")
    print("|Regions|Literal|Factorised and batched|\n|-|-|-|")
    for regions in (10, 20):
        slow, fast = measure(regions, "--bf16" in sys.argv)
        print(f"|{regions}|{slow:.2f}|{fast:.1f} ({fast / slow:.0f}x)|")
