import pytest

from groundling.research.tables import compare


def result(*hits):
    return {"hits": dict(enumerate(hits)), "trials": dict.fromkeys(range(len(hits)), 10)}


def test_a_gain_must_beat_the_noise_of_seeds_and_of_photos():
    old = [result(5, 5), result(5, 5)]
    assert compare([result(7, 7)] * 2, old) == {"gain": 20, "noise": 0, "verdict": "helps"}
    assert compare(old, [result(7, 7)] * 2)["verdict"] == "hurts"
    by_seed = compare([result(9, 9), result(5, 5)], old)  # gains of 40 and 0: an error of 20
    assert (by_seed["noise"], by_seed["verdict"]) == (pytest.approx(40), "within the noise")
    by_photo = compare([result(9, 5)] * 2, old)  # each photo is 10 points from its share
    assert by_photo["noise"] == pytest.approx(2 * 200**0.5)
    assert compare([result(9, 9)], old[:1])["noise"] is None
