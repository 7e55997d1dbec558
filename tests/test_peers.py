"""Each peer computes the same thing as the loops."""

import pytest

from bench.kernel import Size
from bench.suite import Suite
from impls.contracts import CONTRACTS


@pytest.fixture(scope="module")
def suite():
    suite = Suite()
    suite.add_own_forms()
    suite.add_peers()
    yield suite
    suite.close()


@pytest.mark.parametrize("peer", ["textbook", "sklearn", "pytorch", "jax"])
def test_a_peer_misses_no_ordinary_case(suite, peer):
    contests = [contest for contest in suite.contests.values() if peer in contest.columns]
    if not contests:
        pytest.skip("the [peers] extra is not installed")
    assert len(contests) == (5 if peer == "sklearn" else len(CONTRACTS))
    for contest in contests:
        ordinary = [
            g for g in contest.hard_inputs("float64") if g.name in ("odd sizes", "short batch")
        ]
        assert [contest.check(peer, given)[0].status for given in ordinary] == ["agrees"]


@pytest.mark.parametrize("peer", ["textbook", "pytorch", "jax"])
@pytest.mark.parametrize(
    ("kernel", "size"),
    [
        ("softmax_gradient", Size(1_000_000, {"D": 2, "C": 3})),
        ("softmax_sgd", Size(200_000, {"D": 32, "C": 10, "batch": 50_000})),
    ],
)
def test_a_peers_long_sums_hold_in_float32(suite, peer, kernel, size):
    contest = suite.contests[kernel]
    if peer not in contest.columns:
        pytest.skip("the [peers] extra is not installed")
    suite.use_threads(2)
    assert contest.check(peer, contest.timed_input("long", size, "float32"))[0].status == "agrees"
