"""The batched, factorised methods against the equations as written."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.literal import LiteralDtmr, distillation_loss, icr_matches
from methods.made_up import literal_inputs, method_named, sample
from torch.testing import assert_close

from groundling.methods.parts.vocabulary import draw_negatives
from groundling.training.distillation import distilled_loss

CLOSE = {"rtol": 1e-3, "atol": 1e-5}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"joint": False},
        {"joint": False, "form": "released"},
        {"joint": False, "form": "released", "selection": "raw", "word_gain": 1.0},
    ],
)
def test_dtmr_has_the_literal_loss_gradients_and_scores(variant):
    method = method_named("dtmr", **variant, delta1=1.5, delta2=0.7, delta3=3)
    literal = LiteralDtmr(method)
    batch = [sample([5], (1, 1, 1)), sample([1], (1,)), sample([3], (1, 1))]
    answers = [literal(*literal_inputs(each)) for each in batch]
    expected = sum(loss * len(scores) for loss, scores, _ in answers) / 6
    loss = method.loss(batch)
    assert_close(loss, expected, **CLOSE)

    (loss + expected).backward()
    ours = torch.cat([part.grad for part in method.score_pair.parts], dim=1)
    assert_close(ours, literal.weights["score_pair/weight"].grad, **CLOSE)
    for name in ("looks_scale", "position_scale", "score_box.rest.0.weight", "decode_pair.0.bias"):
        theirs = literal.weights[name.replace(".", "/")].grad
        assert_close(
            method.get_parameter(name).grad,
            theirs,
            rtol=1e-2,
            atol=1e-3 * theirs.abs().max().item(),
        )

    logits = method(batch)[:, 0]
    for row, (_, scores, _) in zip(logits, answers, strict=True):
        best = scores.max(dim=2).values
        real = row[row.isfinite()].view_as(best)
        assert_close(real if method.settings.selection == "raw" else real.exp(), best, **CLOSE)


def test_an_expression_sums_its_triads_and_trains_on_each_in_turn():
    method, image = method_named("dtmr"), sample([4], (3, 1))
    literal = LiteralDtmr(method)
    features, position, triads = literal_inputs(image)
    best = literal(features, position, triads)[1].max(dim=2).values
    assert_close(method([image])[0, 0].exp(), torch.stack([best[:3].sum(0), best[3]]), **CLOSE)
    possible = torch.stack([literal(features, position, triads[[k, 3]])[0] for k in range(3)])
    seen = torch.stack([method.loss([image]) for _ in range(30)])
    gaps, nearest = (seen[:, None] - possible).abs().min(dim=1)
    assert gaps.max() < 1e-5 and set(nearest.tolist()) == {0, 1, 2}


def test_hard_selection_decodes_one_box_and_still_trains_the_scorers():
    method, image = method_named("dtmr", selection="hard"), sample([4], (1, 1))
    pooled = []
    method.decode_box.register_forward_pre_hook(lambda _, inputs: pooled.append(inputs[0]))
    method.train().loss([image]).backward()
    assert torch.cdist(pooled[0].flatten(end_dim=1), image["regions"][0]).min(1).values.max() < 1e-2
    assert method.score_box.parts[1].grad.abs().max() > 0
    assert method.eval().loss([image]) == method.loss([image])  # no noise outside training


@pytest.mark.parametrize("form", ["printed", "released"])
def test_distillation_is_the_literal_loss(form):
    teacher, student = method_named("dtmr", form=form), method_named("dtmr-kd", form=form)
    batch, expected = [sample([5], (1, 1, 1)), sample([2], (1,))], 0
    for image in batch:
        image["teacher"] = teacher.target_attention([image])
        loss, scores, _ = LiteralDtmr(student)(*literal_inputs(image))
        alpha = LiteralDtmr(teacher)(*literal_inputs(image))[2]
        expected += (loss + 30 * distillation_loss(scores, alpha, form, 1.5)) * len(scores) / 4
    assert_close(distilled_loss(student, batch, eta=30, phi=1.5), expected, **CLOSE)


def test_any_method_is_distilled_through_its_forward():
    teacher, student = method_named("grounder"), method_named("grounder")
    batch, errors = [sample([3, 2], classes=[1, 2]), sample([4], classes=[0])], []
    for image in batch:
        image["teacher"] = teacher.target_attention([image])
        gap = 2 * student([image]).softmax(-1) - 3 * teacher([image]).softmax(-1)
        errors += gap.square().sum(dim=-1).flatten().tolist()
    expected = student.loss(batch) + 0.5 * sum(errors) / 5
    assert_close(distilled_loss(student, batch, eta=0.5, phi=3), expected, **CLOSE)


def icr_best(method, words, frames):
    """(F, Q): each query's best region in each frame, or the soft maximum."""
    features = [each[real] for each, real in zip(frames["regions"], frames["present"], strict=True)]
    matches = [icr_matches(method, words["classes"], each) for each in features]
    if t := method.settings.temperature:
        return torch.stack([t * (each / t).exp().mean(1).log() for each in matches])
    return torch.stack([each.max(1).values for each in matches])


def two_sided(score, first, second, margin):
    hinges = [
        (wrong - score(a, a) + margin).relu()
        for a, b in ((first, second), (second, first))
        for wrong in (score(b, a), score(a, b))
    ]
    return sum(hinges) / 2


@pytest.mark.parametrize(("iterations", "temperature"), [(0, 0), (1, 0), (2, 0), (2, 0.5), (3, 1)])
def test_icr_has_the_literal_scores_and_loss(iterations, temperature):
    method = method_named("icr", iterations=iterations, temperature=temperature, per_frame=True)
    batch = [sample([5], classes=[1, 4, 1]), sample([3], classes=[2], group=1)]
    for logits, image in zip(method(batch)[:, 0], batch, strict=True):
        expected = icr_matches(method, image["classes"], image["regions"][0])
        assert_close(logits[logits.isfinite()].view_as(expected), expected, **CLOSE)
    expected = two_sided(lambda a, b: icr_best(method, a, b).mean(), *batch, 0.6)
    assert_close(method.loss(batch), expected, **CLOSE)


def test_icr_scores_a_word_on_its_best_frames_unless_every_frame_must_show_it():
    method = method_named("icr", visible=0.4, margin=50.0)
    batch = [sample([4, 2, 4, 3, 4], classes=[1, 4]), sample([3], classes=[2], group=1)]

    def score(words, frames):
        return icr_best(method, words, frames).sort(0).values[-2:].mean()

    assert_close(method.loss(batch), two_sided(score, *batch, 50), **CLOSE)

    strict = method_named("icr", per_frame=True, negatives=5, margin=50.0)
    clip, photo = batch
    frames = [clip | {k: clip[k][f, None] for k in ("regions", "present")} for f in range(5)]
    each = [two_sided(lambda a, b: icr_best(strict, a, b).mean(), f, photo, 50) for f in frames]
    assert_close(strict.loss(batch), sum(each) / 5, **CLOSE)


def test_dvsa_has_the_literal_loss():
    method = method_named("dvsa", width=16)
    batch = [sample([4, 2], classes=[1, 4]), sample([3], classes=[2], group=1)]

    def score(words, frames):
        regions = method.embed_regions[0](frames["regions"][frames["present"]]).relu()
        products = method.embed_queries.weight[words["classes"]] @ regions.T
        return (products / 4).sigmoid().max(dim=1).values.mean()

    assert_close(method.loss(batch), two_sided(score, *batch, 0.1) / 2, **CLOSE)


def test_grounder_has_the_literal_loss():
    method, losses = method_named("grounder"), []
    batch = [sample([4], classes=[1, 4]), sample([3], classes=[2])]
    for image in batch:
        for word in image["classes"]:
            hidden = method.embed_queries(word) + method.embed_regions(image["regions"][0])
            pooled = method.score(hidden.relu())[:, 0].softmax(dim=0) @ image["regions"][0]
            losses.append(-method.name_again(pooled).log_softmax(dim=0)[word])
    assert_close(method.loss(batch), sum(losses) / 3, **CLOSE)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=6))
def test_negatives_are_from_other_groups_and_exist_where_they_can(rows):
    batch = [{"group": torch.tensor(g), "classes": torch.tensor([c])} for g, c in rows]
    own, other = (each.tolist() for each in draw_negatives(batch, 1, share_classes=False))
    allowed = [[g != h and c != d for h, d in rows] for g, c in rows]
    assert all(allowed[a][b] for a, b in zip(own, other, strict=True))
    assert own == [index for index, row in enumerate(allowed) if any(row)]


@pytest.mark.parametrize("name", ["dtmr", "icr", "dvsa", "grounder"])
@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=3), min_size=2, max_size=4))
def test_padding_changes_no_score_and_gives_no_nan(name, shapes):
    method = method_named(name, size_prior=0.5)
    method.hint_weight.data.fill_(0.02)
    batch = [
        sample(boxes, (1,) * (n + 1), classes=[n] * (n + 1), group=n)
        for n, boxes in enumerate(shapes)
    ]
    for together, image in zip(method(batch), batch, strict=True):
        alone = method([image])[0]
        assert_close(together[together.isfinite()], alone[alone.isfinite()], rtol=1e-3, atol=1e-4)
        assert alone.isfinite().sum() == image["present"].sum() * len(image["classes"])
    method.loss(batch).backward()
    assert all(weight.grad.isfinite().all() for weight in method.parameters())
