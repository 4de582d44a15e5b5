"""What the benchmark measured, as tables and as a chart."""

from statistics import geometric_mean
from xml.sax.saxutils import escape

# For each job and column, the median of each quantity.
Results = dict[str, dict[str, dict[str, float]]]

QUANTITIES = {"wall_ms": "wall ms", "cpu_ms": "CPU ms", "peak_mb": "peak MB"}
THEIRS = {
    "hotspot": "HotSpot with its defaults",
    "unshared": "HotSpot with -Xshare:off",
    "c1": "HotSpot with -Xshare:off -XX:TieredStopAtLevel=1",
    "best": "HotSpot's best: trained on this very job",
}
OURS = {
    "uncached": "Carafe with no cache at all",
    "first": "Carafe, first run",
    "second": "Carafe, second run",
    "warm": "Carafe, warm",
}
COLUMNS = THEIRS | OURS
COLOURS = dict(
    zip(COLUMNS, ["#c3c7cc", "#aeb3b9", "#9aa0a6", "#5f6368", "#f3dcb8", "#efc182", "#e08f3c", "#b4451f"], strict=True)
)


def columns_in(results: Results) -> list[str]:
    return [column for column in COLUMNS if all(column in row for row in results.values())]


def ratios(results: Results, quantity: str, theirs: str, ours: str) -> dict[str, float]:
    each = {job: row[theirs][quantity] / row[ours][quantity] for job, row in results.items()}
    return each | {"geometric mean": geometric_mean(each.values())}


def print_tables(results: Results) -> None:
    columns = columns_in(results)
    pairs = [(theirs, ours) for theirs in columns for ours in columns if theirs in THEIRS and ours in OURS]
    for quantity, title in QUANTITIES.items():
        table = {column: {job: f"{row[column][quantity]:.0f}" for job, row in results.items()} for column in columns}
        for theirs, ours in pairs:
            table[f"{theirs}/{ours}"] = {job: f"{r:.2f}" for job, r in ratios(results, quantity, theirs, ours).items()}
        print(f"\n{title:19}" + "".join(f"  {head:>6}" for head in table))
        for job in [*results, "geometric mean"]:
            print(
                f"{job:19}" + "".join(f"  {cells.get(job, ''):>{max(6, len(head))}}" for head, cells in table.items())
            )
    print("\nA ratio is HotSpot's figure over Carafe's: above 1, Carafe is ahead.")
    for column in columns:
        print(f"{column}: {COLUMNS[column]}")


def chart(results: Results) -> str:
    """An SVG of the wall times. Each job has its own scale, on which its slowest column fills the width."""
    columns = columns_in(results)
    left, longest, width, step = 150, 470, 760, 14
    shapes = []

    def text(x: float, y: float, words: str, style: str = "") -> None:
        shapes.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>')

    def bar(y: int, length: float, column: str) -> None:
        shapes.append(f'<rect x="{left}" y="{y}" width="{length:.1f}" height="{step - 2}" fill="{COLOURS[column]}"/>')

    text(left, 24, "Wall time of the whole process; shorter is better", 'font-size="15" font-weight="bold"')
    y = 36
    for column in columns:
        bar(y, step - 2, column)
        text(left + 18, y + 10, COLUMNS[column])
        y += step
    for job, row in results.items():
        y += step
        text(left - 10, y + step * len(columns) / 2 + 3, job, 'text-anchor="end" font-size="13"')
        slowest = max(row[column]["wall_ms"] for column in columns)
        for column in columns:
            time = row[column]["wall_ms"]
            bar(y, longest * time / slowest, column)
            text(left + longest * time / slowest + 6, y + 10, f"{time:,.0f} ms, {column}")
            y += step
    frame = f'viewBox="0 0 {width} {y + step}" width="{width}" font-family="sans-serif" font-size="11" fill="#202124"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *shapes, "</svg>\n"])
