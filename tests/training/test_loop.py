"""The loop's schedule, on a method whose every step can be worked out by hand."""

import pytest
import torch

from groundling.methods.base import Method
from groundling.methods.parts.schedule import PaperSchedule
from groundling.training.loop import descend, fit


class Killed(Exception):
    pass


class Slope(Method):
    """The loss is weight x sample, so plain descent moves the weight by rate x sample a step."""

    def __init__(self, killed_at=None):
        super().__init__(None, {}, None)
        self.weight = torch.nn.Parameter(torch.zeros((), dtype=torch.float64))
        self.steps, self.validated, self.killed_at = [], [], killed_at

    def loss(self, batch):
        if self.training and len(self.steps) == self.killed_at:
            raise Killed
        if self.training:
            self.steps.append((batch[0]["x"], self.weight.item()))
        else:
            self.validated.append(self.weight.item())
        return self.weight * batch[0]["x"]

    def optimiser(self, schedule):
        return torch.optim.SGD(self.parameters(), schedule.learning_rate)


class Noisy(Slope):
    optimiser = Method.optimiser

    def loss(self, batch):
        return (super().loss(batch) - torch.rand(())) ** 2


def run(path, method=None, xs=(1.0,), accuracy=None, **settings):
    method = method or Slope()
    schedule = PaperSchedule(**{"batch_size": 1, "learning_rate": 1.0} | settings)
    samples = [{"x": x} for x in xs]
    return method, fit(method, samples, [{"x": 1.0}], schedule, 0, path, accuracy=accuracy)


def test_an_epoch_of_steps_goes_round_the_samples_in_order(tmp_path):
    method, _ = run(tmp_path / "a", xs=(1.0, 2.0, 3.0), epochs=2, epoch_steps=4, shuffle=False)
    assert [x for x, _ in method.steps] == [1, 2, 3, 1, 2, 3, 1, 2]
    assert method.validated == [0, -7, -15]


@pytest.mark.parametrize(("limit", "left"), [("clamp", [0.1, 0.1]), ("clip_norm", [0.06, 0.08])])
def test_gradients_are_limited_before_the_step(limit, left):
    weight = torch.zeros(2, requires_grad=True)
    schedule = PaperSchedule(optimiser="nesterov", momentum=0.5, learning_rate=1.0, **{limit: 0.1})
    descend(weight @ torch.tensor([3.0, 4.0]), schedule.make_optimiser([weight]))
    assert (weight / -1.5).tolist() == pytest.approx(left)  # the first step is 1 + momentum long


def test_the_rate_decays_from_its_start(tmp_path):
    method, _ = run(tmp_path / "a", epochs=4, decay_start=1, decay_steps=1)
    assert method.validated == pytest.approx([0, -1, -2, -2.1, -2.11])


def test_the_rate_halves_as_torchs_plateau_rule_does():
    losses = [3.0, 2.0, 2.5, 2.1, 2.2, 1.0, 1.5, 1.4, 1.3, 1.2, 1.1]
    optimiser = torch.optim.SGD(Slope().parameters(), 1.0)
    rule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=1)
    for epoch, loss in enumerate(losses, 1):
        rule.step(loss)
        assert (
            PaperSchedule(plateau_epochs=2).rate_factor(0, losses[:epoch]) == rule.get_last_lr()[0]
        )


@pytest.mark.parametrize(("overwrite", "resumed_from"), [(False, -1.0), (True, -0.9)])
def test_the_average_is_validated_and_kept(tmp_path, overwrite, resumed_from):
    method, _ = run(tmp_path / "a", epochs=2, average=0.15, overwrite=overwrite)
    second = 0.15 * -0.9 + 0.85 * (resumed_from - 1)  # the decay is 1/10, then its limit
    assert method.validated == pytest.approx([0, -0.9, second])
    assert method.steps[1][1] == pytest.approx(resumed_from)
    assert method.weight.item() == pytest.approx(second)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_checkpoint_is_trained_again(tmp_path, kept):
    whole, history = run(tmp_path / "a", epochs=2)
    content = (tmp_path / "a").read_bytes()
    (tmp_path / "a").write_bytes(content[: int(kept * len(content))])
    again, repeated = run(tmp_path / "a", epochs=2)
    assert (repeated, again.steps) == (history, whole.steps)


def test_accuracy_picks_the_epoch_when_it_is_given(tmp_path):
    method, history = run(tmp_path / "a", epochs=4, accuracy=lambda m: -abs(m.weight.item() + 2))
    assert (history.best_epoch, method.weight.item()) == (2, -2)


@pytest.mark.parametrize("optimiser", ["adam", "nesterov"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_resumed_run_repeats_an_unbroken_one(tmp_path, optimiser, overwrite):
    settings = {"xs": (1.0, 2.0, 3.0), "epochs": 4, "epoch_steps": 2, "learning_rate": 0.01}
    settings |= {"average": 0.9, "overwrite": overwrite, "optimiser": optimiser, "decay_steps": 9}
    whole, history = run(tmp_path / "a", Noisy(), **settings)
    with pytest.raises(Killed):
        run(tmp_path / "b", Noisy(killed_at=5), **settings)
    resumed, again = run(tmp_path / "b", Noisy(), **settings)
    assert resumed.steps == whole.steps[4:]
    assert (again, resumed.weight.item()) == (history, whole.weight.item())
