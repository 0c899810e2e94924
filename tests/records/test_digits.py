import pytest

from fourfold.records.digits import digits
from fourfold.records.performance import Estimate


@pytest.mark.parametrize(
    ("figure", "options", "text"),
    [
        (Estimate(0.81234, 0.79411, 0.82901), {}, "0.812 (0.794 to 0.829)"),
        (Estimate(0.8, 0.3755, 0.9638), {}, "0.80 (0.38 to 0.96)"),
        (Estimate(48213.4, 46101.2, 50377.7), {"interval": False}, "48,200"),
        (Estimate(0.1312, 0.116, 0.147), {"metric": "mape"}, "13.1% (11.6% to 14.7%)"),
        (Estimate(0.02, -0.0001, 0.05), {"signed": True}, "+0.020 (0.000 to +0.050)"),
        (Estimate(2.5e-12, 2e-12, 3.1e-12), {"interval": False}, "2.5e-12"),
        (Estimate(None, note="why"), {}, "n/a"),
        (0.123456, {}, "0.123"),
        (12345, {}, "12,345"),
        (0.0, {}, "0"),
        (Estimate(0.0, 0.0, 0.003), {"interval": False}, "0"),
    ],
)
def test_digits(figure, options, text):
    assert digits(figure, **options) == text
