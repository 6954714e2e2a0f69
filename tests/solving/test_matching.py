import numpy as np

from splatsmith.addon.capture.solving.descriptors import MOST_RATIO, Descriptors, match
from splatsmith.addon.capture.solving.pairs import Pairs, connected_parts


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_matches_are_mutual_and_pass_the_ratio_test_both_ways():
    random = np.random.default_rng(0)
    first = unit(random.normal(size=(300, 8)))
    second = unit(first[random.permutation(300)[:200]] + 0.15 * random.normal(size=(200, 8)))
    distances = np.linalg.norm(first[:, None] - second, axis=2)
    expected = [
        [ours, theirs]
        for ours, theirs in enumerate(distances.argmin(1))
        if distances[ours, theirs] < MOST_RATIO * min(np.sort(distances[ours])[1], np.sort(distances[:, theirs])[1])
    ]
    assert 50 < len(expected) < 190
    assert match(first, second).tolist() == expected
    assert match(first, second[:0]).shape == match(first[:1], second).shape == (0, 2)


def test_photos_that_share_features_are_most_alike(tmp_path):
    random = np.random.default_rng(0)
    scene = random.integers(0, 100, (2400, 128), np.uint8)
    starts = random.permutation(10) * 200
    for photo, start in enumerate(starts):
        np.save(tmp_path / f"{photo}.npy", scene[start : start + 600])
    likeness = Descriptors([tmp_path / f"{photo}.npy" for photo in range(10)]).likeness()
    np.fill_diagonal(likeness, -1)
    assert (np.abs(starts[likeness.argmax(1)] - starts) == 200).all()


def try_all(pairs, proposed, overlaps):
    for pair in proposed:
        if overlaps[pair]:
            pairs.link(*pair)
    return len(proposed)


def test_clusters_in_any_order_are_joined_with_a_few_pairs_a_photo():
    """Bursts of ten photos along a street. Each is most like its own burst, and overlaps the next."""
    random = np.random.default_rng(0)
    bursts = random.permutation(600) // 10
    gaps = np.abs(bursts[:, None] - bursts)
    pairs, overlaps = Pairs(-gaps + 0.1 * random.random(gaps.shape)), gaps <= 1
    count = try_all(pairs, pairs.alike(6), overlaps)
    assert len(set(connected_parts(pairs.linked))) == 60
    count += try_all(pairs, pairs.across(connected_parts(pairs.linked), 2), overlaps)
    assert not connected_parts(pairs.linked).any()
    assert count < 7 * 600


def test_no_pair_is_proposed_twice_and_lone_links_get_triangles():
    pairs = Pairs(np.ones((4, 4)))
    assert try_all(pairs, pairs.consecutive(), np.ones((4, 4))) == 3
    assert pairs.far(3) == [(0, 3)]
    assert pairs.bracing(1) == [(0, 2), (1, 3)]
    assert pairs.alike(3) == pairs.towards(np.array([True, True, False, False]), 3) == []
