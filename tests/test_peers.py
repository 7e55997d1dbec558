"""Each peer computes the same thing as the loops."""

import pytest

from bench.suite import Suite
from impls.contracts import CONTRACTS


@pytest.fixture(scope="module")
def suite():
    suite = Suite()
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
