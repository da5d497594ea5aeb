"""The sweep's self-contained HTML report."""

import io
import json
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from PIL import Image
from torch import Tensor

from .. import pages
from ..files.writing import write_whole
from ..learning.monitor import as_grid
from .judging import MOST_COPIES, SIGNS, TITLES
from .results import Row
from .space import Space

_GRID = "samples.jpg"
_SAMPLES, _GRIDS, _COLUMNS = 16, 24, 4


def save_grid(folder: Path, samples: Tensor) -> None:
    if len(samples):
        stream = io.BytesIO()
        Image.fromarray(as_grid(samples[:_SAMPLES])).save(stream, "JPEG", quality=90)
        write_whole(folder / _GRID, stream.getvalue())


def shown(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else value if isinstance(value, str) else json.dumps(value)


def _course(trials: Sequence[Row], finished: Sequence[Row], metric: str) -> str:
    figure = Figure((10, 3), layout="constrained")
    history, looks = figure.subplots(1, 2, sharey=True)
    numbers, values = zip(*sorted((trial["number"], trial["scores"][metric]) for trial in finished), strict=True)
    best = accumulate(values, min if SIGNS[metric] > 0 else max)
    history.step(numbers, list(best), "k", where="post", linewidth=1, label="best so far")
    history.plot(numbers, values, "o", label="finished")
    if pruned := [(one["number"], one["scores"][metric]) for one in trials if one["outcome"] == "pruned"]:
        history.plot(*zip(*pruned, strict=True), "x", color="C3", label="when pruned")
    history.set(xlabel="Trial", ylabel=f"Validation {TITLES[metric]}")
    history.xaxis.set_major_locator(MaxNLocator(integer=True))
    history.legend(fontsize="small")
    for trial in trials:
        points = trial["looks"] | ({"100": trial["scores"][metric]} if trial in finished else {})
        style = {"color": "C0" if trial in finished else "C3", "alpha": 1 if trial is finished[0] else 0.4}
        looks.plot(list(map(int, points)), list(points.values()), ".-", **style)
    looks.set(xlabel="Training done (%)")
    return pages.chart(figure)


def _effects(finished: Sequence[Row], names: Sequence[str], space: Space, metric: str) -> str:
    rows = -(-len(names) // _COLUMNS)
    figure = Figure((10, 2.3 * rows), layout="constrained")
    for place, name in enumerate(names):
        axes = figure.add_subplot(rows, min(len(names), _COLUMNS), place + 1)
        points = [(trial["settings"][name], trial["scores"][metric]) for trial in finished if name in trial["settings"]]
        if name in space.distributions and name not in space.choices:
            axes.set_xscale("log" if getattr(space.distributions[name], "log", False) else "linear")
            axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
        else:
            points.sort(key=lambda point: (point[0], "") if isinstance(point[0], int | float) else (0, str(point[0])))
            points = [(shown(value)[:20].replace("$", r"\$"), score) for value, score in points]
            axes.margins(x=0.2)
        axes.plot(*zip(*points, strict=True), "o", alpha=0.7)
        axes.set(xlabel=name, ylabel="" if place % _COLUMNS else TITLES[metric])
    return pages.chart(figure)


def render(results: Row, space: Space, folder_of: Callable[[int], Path]) -> str:
    trials, metric = results["trials"], results["metric"]
    finished = [trial for trial in trials if trial["outcome"] == "finished"]
    names = list(dict.fromkeys(name for trial in trials for name in trial["settings"]))
    files = [(trial, folder_of(trial["number"]) / _GRID) for trial in trials[:_GRIDS]]
    return pages.render(
        __package__,
        "report.html.jinja",
        results=results,
        names=names,
        titles={name: title for name, title in TITLES.items() if any(name in trial["scores"] for trial in trials)},
        shown=shown,
        any_empty=any(trial["empty_labels"] for trial in trials),
        most_copies=MOST_COPIES,
        charts=finished and [_course(trials, finished, metric), _effects(finished, names, space, metric)],
        grids=[(trial, pages.embedded(file.read_bytes(), "jpeg")) for trial, file in files if file.exists()],
    )
