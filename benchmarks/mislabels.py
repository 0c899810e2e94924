"""The review list against cleanlab's, with 5% of the labels flipped.

pip install cleanlab
python benchmarks/mislabels.py [TRIALS]

Both get the same held-out probabilities of a linear model and of boosted trees. cleanlab takes one
model, so it is tried with each and with their mean. Each pair of lists is cut to the shorter one.
"""

import sys

import numpy as np
from cleanlab.filter import find_label_issues
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from fourfold.analysis.review import find_suspects
from fourfold.config.models import ModelSpec
from fourfold.metrics.predictions import Predictions
from fourfold.stats.intervals import Z

TRIALS, ROWS, FLIPPED = 400, 4_000, 0.05
SPECS = {kind: ModelSpec(kind=kind) for kind in ("linear", "xgboost")}
GIVEN = {"linear": "The linear model", "xgboost": "XGBoost", "mean": "Their mean"}


def trial(seed: int) -> tuple[dict[str, tuple[float, float]], float]:
    """Our precision and cleanlab's for each of its inputs, and the share of flips that we list."""
    random, classes = np.random.default_rng(seed), 2 + seed % 3
    x, truth = make_classification(
        ROWS,
        n_features=10,
        n_informative=6,
        n_classes=classes,
        n_clusters_per_class=1 + seed % 2,
        class_sep=random.uniform(1, 2),
        flip_y=0,
        random_state=seed,
    )
    flipped = random.permutation(ROWS) < FLIPPED * ROWS
    labels = (truth + flipped * random.integers(1, classes, ROWS)) % classes
    train, held = slice(ROWS // 2), slice(ROWS // 2, None)
    learners = {
        "linear": LogisticRegression(max_iter=500),
        "xgboost": XGBClassifier(n_estimators=30, max_depth=4, max_bin=32, n_jobs=1),
    }
    chances = {
        name: learner.fit(x[train], labels[train]).predict_proba(x[held]).astype(float)
        for name, learner in learners.items()
    }
    labels, flipped = labels[held], flipped[held]
    models = {name: as_predictions(labels, scores) for name, scores in chances.items()}
    ours = find_suspects(models, SPECS).places
    chances["mean"] = np.mean(list(chances.values()), axis=0)
    precisions = {}
    for name, scores in chances.items():
        theirs = find_label_issues(
            labels, scores, return_indices_ranked_by="self_confidence", n_jobs=1
        )
        length = max(min(len(ours), len(theirs)), 1)
        hits = (flipped[found[:length]].sum() / length for found in (ours, theirs))
        precisions[name] = (next(hits), next(hits))
    return precisions, flipped[ours].sum() / flipped.sum()


def as_predictions(labels: np.ndarray, chances: np.ndarray) -> Predictions:
    binary = chances.shape[1] == 2
    return Predictions(
        task="binary" if binary else "multiclass",
        classes=tuple(map(str, range(chances.shape[1]))),
        label=labels,
        prediction=chances.argmax(axis=1),
        score=chances[:, 1] if binary else chances,
    )


def main(trials: int = TRIALS) -> int:
    results, recalls = zip(*map(trial, range(trials)), strict=True)
    print("| cleanlab is given | Our precision | cleanlab's | Difference (95% interval) |")
    print("|---|---|---|---|")
    behind = False
    for name in results[0]:
        ours, theirs = np.array([result[name] for result in results]).T
        lead, reach = (ours - theirs).mean(), Z * (ours - theirs).std(ddof=1) / trials**0.5
        interval = f"{lead:+.3f} ({lead - reach:+.3f} to {lead + reach:+.3f})"
        print(f"| {GIVEN[name]} | {ours.mean():.3f} | {theirs.mean():.3f} | {interval} |")
        behind |= lead + reach < 0
    print(f"\nOur whole list holds {np.mean(recalls):.0%} of the flipped labels.")
    return int(behind)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
