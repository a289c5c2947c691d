"""With no priors, the methods learn answers that need more than a noun.

`benchmarks/papers_learning.py` is the same at full size.
"""

from dataclasses import replace

from methods.generated import accuracy, kitchen, learn, scenes, shelf

NOUNS_ALONE = 0.45  # 1/3, and room for noise
CHANCE = 0.25  # 1/8, and room for noise


def test_icr_learns_context_by_reasoning_and_from_the_texts():
    training, test = scenes(kitchen, 3000, seed=0), scenes(kitchen, 300, seed=1)

    def score(**changes):
        return accuracy(learn("icr", training, learning_rate=3e-3, **changes), test)["context"]

    assert score() > 0.6
    assert CHANCE < score(iterations=0) < NOUNS_ALONE
    assert score(shuffled=True) < CHANCE


def test_dtmr_learns_cues_through_its_pairs_and_from_the_texts():
    training, test = scenes(shelf, 1000, seed=0), scenes(shelf, 100, seed=1)
    quick = {"epochs": 6, "learning_rate": 1.5e-3}
    method = learn("dtmr", training, **quick)
    found = accuracy(method, test)
    assert found["colour"] > 0.7 and found["relation"] > NOUNS_ALONE
    method.settings = replace(method.settings, delta3=0.0)  # the pairs no longer count
    assert max(accuracy(method, test).values()) < NOUNS_ALONE
    assert max(accuracy(learn("dtmr", training, shuffled=True, **quick), test).values()) < CHANCE
