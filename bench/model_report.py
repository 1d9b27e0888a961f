"""Turns the figures of a race of models into Markdown tables and an SVG chart."""

from statistics import geometric_mean
from typing import TypedDict

from race_report import SUBJECT, duration_text, markdown_table, svg_document, svg_text

TITLES = {
    SUBJECT: "Tensorbrook",
    "tensorflow": "TensorFlow",
    "onednn": "TensorFlow with oneDNN",
    "litert": "LiteRT",
    "onnx": "ONNX Runtime",
}


class Figures(TypedDict):
    seconds: float  # For one run.
    start: float  # Seconds to load and run once.
    memory: float  # The process's peak, in bytes.


Race = dict[str, Figures]  # By engine. One that could not run the model is left out.
Results = dict[str, dict[str, Race]]  # By suite and model.


def speed_up(race: Race) -> float | None:
    """Over the fastest peer."""
    times = [figures["seconds"] for engine, figures in race.items() if engine != SUBJECT]
    return min(times) / race[SUBJECT]["seconds"] if times else None


def speed_table(races: dict[str, Race]) -> str:
    engines = [engine for engine in TITLES if any(engine in race for race in races.values())]
    rows = []
    for model, race in races.items():
        times = (duration_text(race[e]["seconds"] if e in race else None) for e in engines)
        ratio = speed_up(race)
        rows.append([model, *times, f"{ratio:.2f}" if ratio else "-"])
    if ratios := [ratio for race in races.values() if (ratio := speed_up(race))]:
        rows.append(["geometric mean", *[""] * len(engines), f"{geometric_mean(ratios):.2f}"])
    return markdown_table(["model", *(TITLES[e] for e in engines), "over the fastest peer"], rows)


def start_table(races: dict[str, Race]) -> str:
    rows = []
    for model, race in races.items():
        both = [race.get(SUBJECT), race.get("tensorflow")]
        starts = (duration_text(figures["start"] if figures else None) for figures in both)
        peaks = (f"{figures['memory'] / 1e6:.0f} MB" if figures else "-" for figures in both)
        rows.append([model, *starts, *peaks])
    header = ["model", "load and first run", "TensorFlow's", "peak memory", "TensorFlow's"]
    return markdown_table(header, rows)


def markdown(results: Results) -> str:
    parts = []
    for suite, races in results.items():
        parts += [f"## {suite}\n", speed_table(races), start_table(races)]
    return "\n".join(parts)


WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 700, 150, 480, 20


def svg_chart(results: Results) -> str:
    """A bar for each model, and a line where it would be as fast as the fastest peer."""
    suites = {
        suite: {model: ratio for model, race in races.items() if (ratio := speed_up(race))}
        for suite, races in results.items()
    }
    unit = BAR_WIDTH / max([1, *(ratio for ratios in suites.values() for ratio in ratios.values())])
    parts = [svg_text(12, 24, "Speed-up over the fastest peer for each model", 'font-size="14"')]
    y = 36
    for suite, ratios in suites.items():
        parts.append(svg_text(LABEL_WIDTH, y + 16, suite, 'font-weight="bold"'))
        top = y = y + 24
        for model, ratio in sorted(ratios.items(), key=lambda item: -item[1]):
            size = f'width="{ratio * unit:.1f}" height="15"'
            parts += [
                svg_text(LABEL_WIDTH - 6, y + 12, model, 'text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y}" {size} fill="#0b6fc2"/>',
                svg_text(LABEL_WIDTH + max(ratio, 1) * unit + 4, y + 12, f"{ratio:.1f}x"),
            ]
            y += ROW_HEIGHT
        parts.append(f'<path d="M{LABEL_WIDTH + unit:.1f} {top - 2}V{y - 2}" stroke="#a9b1ba"/>')
    return svg_document(WIDTH, y + 8, parts)
