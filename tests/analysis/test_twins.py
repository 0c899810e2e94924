from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold.analysis import twins
from fourfold.analysis.subject import Subject
from fourfold.config.errors import ErrorsConfig
from tests.analysis.worlds import scored, specs_of
from tests.tables import holdout, make_table


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(-3, 3)), min_size=10, max_size=40))
def test_a_twin_is_the_first_row_with_the_farthest_label_and_never_a_test_row(rows):
    x, label = np.array(rows, dtype=float).T
    table = make_table({"x": x, "label": label}, task="regression")
    split = holdout(table)
    models = {"linear": scored(table, split, prediction=label)}
    errors = ErrorsConfig(tolerance=1)
    subject = Subject("linear", models, specs_of(models), table, split, errors, on_test=False)
    known = sorted([*subject.rows, *split.training()])

    def expected(row):
        alike = [other for other in known if x[other] == x[row]]
        far = max(alike, key=lambda other: (abs(label[other] - label[row]), -label[other]))
        return far if abs(label[far] - label[row]) > 1 else twins.NO_TWIN

    with patch.object(twins, "STRETCH_ROWS", 7):
        found = twins.find_twins(subject, subject.fingerprints())
    found = np.full(len(subject.rows), twins.NO_TWIN) if found is None else found
    assert found.tolist() == [expected(row) for row in subject.rows]
