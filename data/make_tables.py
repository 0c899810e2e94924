"""Make wine.csv and diabetes.csv from the copies that scikit-learn ships."""

from pathlib import Path

import polars as pl
from sklearn.datasets import load_diabetes, load_wine

FOLDER = Path(__file__).parent

VARIETIES = ("Barolo", "Grignolino", "Barbera")
"""What scikit-learn calls class_0, class_1 and class_2."""

DIABETES_NAMES = {
    "bp": "blood_pressure",
    "s1": "cholesterol",
    "s2": "ldl",
    "s3": "hdl",
    "s4": "cholesterol_to_hdl",
    "s5": "log_triglycerides",
    "s6": "glucose",
}


def wine() -> pl.DataFrame:
    source = load_wine()
    return (
        pl.DataFrame(source.data, schema=source.feature_names, orient="row")
        .rename({"od280/od315_of_diluted_wines": "od280_to_od315"})
        .with_columns(
            pl.col("magnesium", "proline").cast(pl.Int64),
            variety=pl.Series([VARIETIES[code] for code in source.target]),
        )
    )


def diabetes() -> pl.DataFrame:
    source = load_diabetes(scaled=False)
    return (
        pl.DataFrame(source.data, schema=source.feature_names, orient="row")
        .rename(DIABETES_NAMES)
        .with_columns(progression=pl.Series(source.target))
        .with_columns(pl.col("age", "sex", "cholesterol", "glucose", "progression").cast(pl.Int64))
    )


def main() -> None:
    wine().write_csv(FOLDER / "wine.csv")
    diabetes().write_csv(FOLDER / "diabetes.csv")


if __name__ == "__main__":
    main()
