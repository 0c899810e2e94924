import numpy as np

from fourfold.stats.bootstrap import deal, fingerprints, resamples
from fourfold.stats.variance import Units

VALUES = np.random.default_rng(0).normal(size=60)
GROUPS = np.repeat(np.arange(12), [2, 8] * 6)
ORDER = np.random.default_rng(1).permutation(60)


def test_resamples_ignore_the_order_of_rows_and_the_names_of_groups():
    plain = next(resamples(fingerprints([VALUES]), Units.of(GROUPS)))
    moved = next(resamples(fingerprints([VALUES[ORDER]]), Units.of(-GROUPS[ORDER])))
    assert VALUES[plain].tolist() == VALUES[ORDER][moved].tolist()


def test_a_resample_takes_groups_whole():
    times = np.bincount(next(resamples(fingerprints([VALUES]), Units.of(GROUPS))), minlength=60)
    assert all(len(set(times[group == GROUPS])) == 1 for group in range(12))
    assert times.max() > 1


def test_folds_spread_each_class_and_ignore_the_order_of_rows():
    label = np.arange(60) < 10
    fold = deal(fingerprints([VALUES]), label, None, 5)
    assert np.bincount(fold[label]).tolist() == [2] * 5
    assert (deal(fingerprints([VALUES[ORDER]]), label[ORDER], None, 5) == fold[ORDER]).all()


def test_folds_keep_groups_whole():
    fold = deal(fingerprints([VALUES]), VALUES > 0, Units.of(GROUPS), 5)
    assert len(set(zip(GROUPS, fold, strict=True))) == 12
    assert set(fold) == set(range(5))
