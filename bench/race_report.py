"""Turns the times of a race into Markdown tables and an SVG chart."""

from html import escape
from statistics import geometric_mean
from typing import TypedDict

SUBJECT = "tensorbrook"
PRODUCT = "openblas"  # A yardstick, not a rival: it is given a plain matrix product.
TITLES = {
    SUBJECT: "Tensorbrook",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "jax": "JAX",
    "tensorflow": "TensorFlow",
    "tblis": "TBLIS",
    PRODUCT: "plain product",
}


class Timing(TypedDict):
    equation: str
    seconds: dict[str, float]  # A library that could not do the case is left out.


Results = dict[str, list[Timing]]


def libraries_in(timings: list[Timing]) -> list[str]:
    return [name for name in TITLES if any(name in timing["seconds"] for timing in timings)]


def rivals_in(timings: list[Timing]) -> list[str]:
    return [name for name in libraries_in(timings) if name not in (SUBJECT, PRODUCT)]


def speeds(timings: list[Timing], library: str, others: list[str]) -> list[float]:
    """In each case that they ran: the time of the fastest of `others` over that of `library`."""
    ratios = []
    for seconds in (timing["seconds"] for timing in timings):
        times = [seconds[name] for name in others if name in seconds]
        if times and library in seconds:
            ratios.append(min(times) / seconds[library])
    return ratios


def mean_text(ratios: list[float], style: str = "{:.2f}") -> str:
    return style.format(geometric_mean(ratios)) if ratios else "-"


def duration_text(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:.3g} us" if seconds < 999e-6 else f"{seconds * 1e3:.4g} ms"


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def summary_table(results: Results) -> str:
    """Tensorbrook's speed-ups, as geometric means."""
    rivals = rivals_in([timing for timings in results.values() for timing in timings])
    rows = []
    for suite, timings in results.items():
        over_best = speeds(timings, SUBJECT, rivals)
        rows.append(
            [
                suite,
                str(len(timings)),
                *(mean_text(speeds(timings, SUBJECT, [name])) for name in rivals),
                mean_text(over_best),
                f"{min(over_best):.2f}" if over_best else "-",
                mean_text(speeds(timings, SUBJECT, [PRODUCT]), "{:.0%}"),
            ]
        )
    titles = [TITLES[name] for name in rivals]
    header = ["suite", "cases", *titles, "fastest in each case", "worst case", "of a plain product"]
    return markdown_table(header, rows)


def case_table(timings: list[Timing]) -> str:
    names = libraries_in(timings)
    rows = [
        [f"`{timing['equation']}`", *(duration_text(timing["seconds"].get(name)) for name in names)]
        for timing in timings
    ]
    return markdown_table(["case", *(TITLES[name] for name in names)], rows)


def markdown(results: Results) -> str:
    parts = ["## Speed-ups\n", summary_table(results)]
    for suite, timings in results.items():
        parts += [f"## {suite}\n", case_table(timings)]
    return "\n".join(parts)


PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, PANELS_ACROSS = 280, 90, 140, 20, 3


def svg_text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def svg_document(width: int, height: int, parts: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    style = 'font-family="sans-serif" font-size="12" fill="#1f2328"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def svg_panel(suite: str, timings: list[Timing], x: int, y: int) -> list[str]:
    names = [SUBJECT, *rivals_in(timings)]
    parts = [svg_text(x + LABEL_WIDTH, y, f"{suite} ({len(timings)} cases)", 'font-weight="bold"')]
    for row, name in enumerate(names):
        share = geometric_mean(speeds(timings, name, names))
        top, width = y + 8 + row * ROW_HEIGHT, share * BAR_WIDTH
        color = "#0b6fc2" if name == SUBJECT else "#a9b1ba"
        left = x + LABEL_WIDTH
        parts += [
            svg_text(left - 6, top + 12, TITLES[name], 'text-anchor="end"'),
            f'<rect x="{left}" y="{top}" width="{width:.1f}" height="15" fill="{color}"/>',
            svg_text(left + width + 4, top + 12, f"{share:.0%}"),
        ]
    return parts


def svg_chart(results: Results) -> str:
    """A panel for each suite, with a bar for each library."""
    panel_height = 40 + ROW_HEIGHT * (1 + max(map(len, map(rivals_in, results.values()))))
    title = "Einsum speed as a share of the fastest library in each case (geometric mean)"
    parts = [svg_text(12, 24, title, 'font-size="14"')]
    bottom = 0
    for i, (suite, timings) in enumerate(results.items()):
        row, column = divmod(i, PANELS_ACROSS)
        parts += svg_panel(suite, timings, column * PANEL_WIDTH, 56 + row * panel_height)
        bottom = 36 + (row + 1) * panel_height
    return svg_document(PANELS_ACROSS * PANEL_WIDTH, bottom, parts)
