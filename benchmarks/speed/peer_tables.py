"""The peers' side of the jobs on whole tables: search, load and train."""

from pathlib import Path

from benchmarks.speed.entrant import Answers, Work
from benchmarks.speed.terms import KINDS, PLANTED, THRESHOLD

DEPTH, BINS, MOST_SLICES = 2, 5, 10


def pysubgroup_search(path: Path) -> Work:
    import pandas as pd
    import pysubgroup as ps

    frame = pd.read_parquet(path)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))

    def work() -> Answers:
        data = frame.assign(wrong=(frame.score >= THRESHOLD) != frame.label)
        selectors = ps.create_selectors(data, BINS, ignore=["label", "score", "wrong"])
        task = ps.SubgroupDiscoveryTask(
            data, ps.BinaryTarget("wrong", True), selectors, ps.WRAccQF(), MOST_SLICES, DEPTH
        )
        # Faster here than its Apriori and its beam search.
        found = ps.DFS(ps.BitSetRepresentation).execute(task).to_descriptions()
        columns = [{one.attribute_name for one in rule.selectors} for _, rule in found]
        return {"finds the planted slice": PLANTED in columns}

    return work


def sliceline_search(path: Path) -> Work:
    import numpy as np
    import pandas as pd
    from sliceline.slicefinder import Slicefinder

    frame = pd.read_parquet(path)
    features = frame.drop(columns=["label", "score"])

    def binned(values: pd.Series) -> np.ndarray:
        return pd.qcut(values, BINS, False) if values.dtype == float else values.factorize()[0]

    def work() -> Answers:
        loss = -np.log(np.where(frame.label, frame.score, 1 - frame.score))
        finder = Slicefinder(alpha=0.95, k=1, max_l=DEPTH, min_sup=0.005, verbose=False)
        top = finder.fit(features.apply(binned), loss).top_slices_[0]
        return {"finds the planted slice": set(features.columns[pd.notna(top)]) == PLANTED}

    return work


def polars_load(path: Path) -> Work:
    import polars as pl

    def work() -> Answers:
        frame = pl.read_csv(path)
        return {"rows": frame.height, "sum": frame["x0"].sum()}

    return work


def defaults_train(path: Path) -> Work:
    """pandas, one-hot columns and each library's defaults, on every core."""
    import pandas as pd
    from sklearn import ensemble, impute, linear_model, metrics, pipeline, preprocessing, tree
    from xgboost import XGBClassifier

    def work() -> Answers:
        frame = pd.read_csv(path, parse_dates=["departure"])
        label, train, test = frame.late == "yes", frame.part == "train", frame.part == "test"
        frame["departure"] = frame.departure.astype("int64")
        inputs = pd.get_dummies(frame.drop(columns=["late", "part", "flight_id"]))
        prepare = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
        x_train, x_test = prepare.fit_transform(inputs[train]), prepare.transform(inputs[test])
        models = (
            linear_model.LogisticRegression(max_iter=1000),
            tree.DecisionTreeClassifier(random_state=0),
            ensemble.RandomForestClassifier(n_jobs=-1, random_state=0),
            XGBClassifier(),
        )
        scores = (model.fit(x_train, label[train]).predict_proba(x_test)[:, 1] for model in models)
        return {
            k: metrics.roc_auc_score(label[test], s) for k, s in zip(KINDS, scores, strict=True)
        }

    return work
