"""Drawing columns against each other."""

import io
import threading
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.tables.table import Column, Positions

WIDTH, HEIGHT = 1000, 620
MOST_LINES = 12

_MOST_MARKED = 2000
_MOST_CATEGORIES = 100
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Microsoft YaHei", "IPAexGothic")
# matplotlib keeps its settings for the whole process.
_drawing = threading.Lock()


def plot(x: Column, ys: Sequence[Column], by: Sequence[Column], title: str, *, log: str = "") -> bytes:
    """A PNG, with a line for each of `ys` and each group of `by`. `log` names the axes that are logarithmic."""
    if wordy := [one.name for one in ys if one.type != "number"]:
        raise Refusal("INVALID_ARGUMENT", say("{column} holds no numbers.", column=wordy[0]))
    groups = _groups(by, len(x.values))
    if len(groups) * len(ys) > MOST_LINES or (x.type == "text" and len(np.unique(x.values)) > _MOST_CATEGORIES):
        raise Refusal(
            "TOO_LARGE",
            say(
                "A plot has at most {lines} lines, and {names} names on its axis. Filter first.",
                lines=MOST_LINES,
                names=_MOST_CATEGORIES,
            ),
        )
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [name for name in _FONTS if name in installed]
    with (
        _drawing,
        rc_context({"text.parse_math": False, "font.family": fonts, "agg.path.chunksize": 10_000}),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        figure = Figure((WIDTH / 100, HEIGHT / 100), dpi=100, layout="constrained")
        axes = figure.subplots()
        labels = []
        for y in ys:
            for name, positions in groups:
                _draw(axes, x.at(positions), y.at(positions))
                labels.append(clip(", ".join(filter(None, [y.title if ys[1:] else "", name])), 60))
        _label(axes, x, ys, title, log)
        if labels[1:]:
            axes.legend(axes.get_lines(), labels)
        figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()


def _groups(by: Sequence[Column], count: int) -> list[tuple[str, Positions]]:
    if not by:
        return [("", np.arange(count))]
    keys, codes = np.unique(np.nan_to_num([one.values for one in by], nan=np.inf).T, axis=0, return_inverse=True)
    groups = [np.flatnonzero(codes.ravel() == code) for code in range(min(len(keys), MOST_LINES + 1))]
    return [(", ".join(one.shown(one.values[group[0]]) for one in by), group) for group in groups]


def _draw(axes: Axes, x: Column, y: Column) -> None:
    kept = ~(np.isnan(x.values) | np.isnan(y.values))
    across, steps = x.values[kept], np.sign(np.diff(x.values[kept]))
    # A line suits a sweep, which turns a few times. Between unordered points it would only be a scribble.
    is_sweep = x.type != "text" and np.count_nonzero(np.diff(steps[steps != 0])) <= len(steps) / 10
    places = [clip(x.shown(value), 30) for value in across] if x.type == "text" else across
    axes.plot(
        across.astype(np.int64).astype("datetime64[us]") if x.type == "time" else places,
        y.values[kept],
        linestyle="-" if is_sweep else "",
        linewidth=1,
        marker="o" if len(across) <= _MOST_MARKED else "" if is_sweep else ",",
        markersize=3.5,
    )


def _label(axes: Axes, x: Column, ys: Sequence[Column], title: str, log: str) -> None:
    axes.set(title=clip(title, 90), xlabel=clip(x.title, 90), ylabel=clip(", ".join(y.title for y in ys), 70))
    for name, axis, is_numeric in (("x", axes.xaxis, x.type == "number"), ("y", axes.yaxis, True)):
        if name in log and is_numeric:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    if x.type == "time":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
    axes.tick_params("x", labelrotation=90 if x.type == "text" else 0)
    axes.grid(alpha=0.3)
