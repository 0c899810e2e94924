"""Precision, recall and F1 by threshold, as a plain SVG. It holds no text of the user's."""

from collections.abc import Sequence

from fourfold.report.curves import Stop

WIDTH, HEIGHT = 640, 340
LEFT, RIGHT, TOP, BOTTOM = 48, 610, 40, 292
LINES = {"precision": "#0072b2", "recall": "#d55e00", "f1": "#009e73"}
TICKS = (0, 0.25, 0.5, 0.75, 1)
LEGEND_STEP = 100


def threshold_chart(stops: Sequence[Stop], chosen: float | None) -> str:
    # Where no row is flagged, precision is 0 only by convention.
    shown = [stop for stop in stops if stop.tp + stop.fp] or stops
    low = shown[0].threshold
    span = shown[-1].threshold - low or 1.0

    def x(threshold: float) -> float:
        return round(LEFT + (threshold - low) / span * (RIGHT - LEFT), 1)

    def y(value: float) -> float:
        return round(BOTTOM - value * (BOTTOM - TOP), 1)

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for tick in TICKS:
        parts.append(f'<path d="M{LEFT} {y(tick)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(_text(LEFT - 8, y(tick) + 4, f"{tick:g}", "end"))
        parts.append(_text(x(low + tick * span), BOTTOM + 18, f"{low + tick * span:.3g}", "middle"))
    parts.append(_text((LEFT + RIGHT) / 2, HEIGHT - 10, "threshold", "middle"))
    for place, (metric, colour) in enumerate(LINES.items()):
        values = ((stop.threshold, getattr(stop, metric)) for stop in shown)
        points = " ".join(f"{x(at)},{y(value)}" for at, value in values if value is not None)
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        parts.append(_text(LEFT + place * LEGEND_STEP, TOP - 18, f"━ {metric}", "start", colour))
    if chosen is not None:
        parts.append(_text(RIGHT, TOP - 18, f"┆ in use: {chosen:.4g}", "end"))
        if low <= chosen <= low + span:
            line = f"M{x(chosen)} {TOP}V{BOTTOM}"
            parts.append(f'<path d="{line}" stroke="#333" stroke-dasharray="4"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">'
        f"{''.join(parts)}</svg>"
    )


def _text(x: float, y: float, text: str, anchor: str, colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'
