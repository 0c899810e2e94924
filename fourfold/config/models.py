"""One entry of the `models` section. A hypothesis changes exactly one of its fields."""

from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, model_validator

from fourfold.config.metrics import Threshold
from fourfold.config.section import Section, Text, Texts

Kind = Literal[
    "dummy", "linear", "decision_tree", "random_forest", "xgboost", "sklearn", "supplied"
]
"""From the simplest to the least simple."""

_LEARNING = ("params", "drop", "add", "derive", "class_weight", "calibration", "train_share")
_KEYS: dict[Kind, tuple[str, ...]] = {
    "dummy": ("class_weight", "train_share"),
    "linear": _LEARNING,
    "decision_tree": _LEARNING,
    "random_forest": _LEARNING,
    "xgboost": _LEARNING,
    "sklearn": ("estimator", *_LEARNING),
    "supplied": ("score", "prediction"),
}
"""The keys that each kind takes, besides seed and threshold."""


class ModelSpec(Section):
    kind: Kind
    """What kind of model this is."""
    estimator: str | None = Field(None, alias="class")
    """For kind sklearn: the estimator's class path."""
    params: dict[str, JsonValue] = {}
    """Parameters of the estimator, over our defaults."""
    drop: Texts = ()
    """Features that this model leaves out."""
    add: Texts = ()
    """Columns that this model uses although others do not, such as those in data.drop."""
    derive: dict[Text, str] = {}
    """New features, each a name and a SQL expression over one row's columns."""
    class_weight: Literal["balanced"] | dict[Text, PositiveFloat] | None = None
    """Weights of the classes in training."""
    calibration: Literal["sigmoid", "isotonic"] | None = None
    """Recalibrate the scores, on training rows that the model has not seen."""
    train_share: float = Field(1.0, gt=0, le=1)
    """The share of the training rows to use."""
    seed: int = Field(0, ge=0)
    """Seeds everything random in training."""
    score: Text | dict[Text, Text] | None = None
    """For kind supplied: the score column, or one column per label."""
    prediction: Text | None = None
    """For kind supplied: the column of predicted labels or values."""
    threshold: Threshold | None = None
    """This model's threshold, in place of the shared one."""

    @model_validator(mode="after")
    def _keys_suit_kind(self) -> Self:
        for name, field in type(self).model_fields.items():
            kinds = [kind for kind, keys in _KEYS.items() if name in keys]
            if kinds and self.kind not in kinds and getattr(self, name) != field.default:
                raise ValueError(
                    f"kind {self.kind} takes no {field.alias or name}, which is for"
                    f" {', '.join(kinds)}"
                )
        if self.kind == "sklearn" and not self.estimator:
            raise ValueError("kind sklearn needs a class, such as sklearn.svm.LinearSVC")
        if self.kind == "supplied" and not self.score and self.prediction is None:
            raise ValueError("kind supplied needs a score column, a prediction column or both")
        return self

    @property
    def trains(self) -> bool:
        return self.kind != "supplied"

    @property
    def score_columns(self) -> tuple[str, ...]:
        if isinstance(self.score, dict):
            return tuple(self.score.values())
        return () if self.score is None else (self.score,)
