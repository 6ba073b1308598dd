"""Draws every ratio to a peer that docs/benchmarks.md gives with a target.

pip install matplotlib && python benches/plot.py
"""

import importlib
import re
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/benchmarks.md"
RATIO = re.compile(r"\| (\*\*)?[a-z ≥]*([\d,.]+)x \([\d.]+x\)")


def main() -> None:
    sections = (text.split("\n", 1) for text in PAGE.read_text().split("\n## ")[1:])
    ratios = {title: found for title, text in sections if (found := RATIO.findall(text))}
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "plot"})
    figure, axes = pyplot.subplots(figsize=(9, 0.55 * len(ratios) + 1.2), layout="constrained")
    for mark, style, label in (("", "o", "target met"), ("**", "x", "target missed")):
        points = [
            (float(ratio.replace(",", "")), row + (at % 5 - 2) * 0.09)
            for row, found in enumerate(ratios.values())
            for at, (bold, ratio) in enumerate(found)
            if bold == mark
        ]
        axes.plot(*zip(*points, strict=True), style, label=label, markersize=6 if mark else 4)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="times faster than the best peer; left of 1x, the peer wins")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(ratios)), ratios)
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
