"""Figures as plotly.js reads them: plain dicts, so that plotly's Python package is never imported."""

import html
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facilityclust.write.maps.palette import INK, MUTED, RULE

Json = dict[str, Any]

LONGEST = 60


def plain(text: object, longest: int = LONGEST) -> str:
    """Text of a bounded length that plotly shows as it is. It would otherwise obey tags such as <a> and <b>."""
    text = str(text)
    return html.escape(text if len(text) <= longest else text[: longest - 1] + "…", quote=False)


def tip(title: object, *lines: str) -> str:
    """What is shown on hovering."""
    return "<br>".join([f"<b>{plain(title)}</b>", *(plain(line, 2 * LONGEST) for line in lines if line)])


def shorten_tips(traces: list[Json], most_bytes: int) -> None:
    """Until they fit, cut the tips of the bulkiest trace to their titles, and then drop those."""

    def size(trace: Json) -> int:
        text = "".join(trace.get("hovertext", ()))
        # In the page's JSON, each of these takes six bytes.
        return len(text.encode(errors="backslashreplace")) + 5 * sum(map(text.count, "<>&'\"\\"))

    sizes = list(map(size, traces))
    while sum(sizes) > most_bytes:
        bulkiest = traces[at := int(np.argmax(sizes))]
        titles = [each.partition("<br>")[0] for each in bulkiest["hovertext"]]
        bulkiest |= {"hovertext": [], "hoverinfo": "skip"} if titles == bulkiest["hovertext"] else {"hovertext": titles}
        sizes[at] = size(bulkiest)


def packed(values: ArrayLike, dtype: str = "f8") -> Json:
    """Numbers as a typed array, in which NaN breaks a line."""
    return {"dtype": dtype, "bdata": b64encode(np.asarray(values, f"<{dtype}").tobytes()).decode()}


def trace(x: ArrayLike, y: ArrayLike, tips: list[str] | None = None, dtype: str = "f8", **style: Any) -> Json:
    """A scatter of lines, unless `style` says otherwise. Only one with tips answers to the pointer."""
    hover = {"hoverinfo": "skip"} if tips is None else {"hoverinfo": "text", "hovertext": tips}
    kind = {} if "type" in style else {"type": "scatter", "mode": "lines"}
    return {"x": packed(x, dtype), "y": packed(y, dtype), "showlegend": "name" in style} | kind | hover | style


def bars(values: ArrayLike, tips: list[str], colour: str | list[str], lying: bool, **style: Any) -> Json:
    """Bars at 0, 1, 2 and so on, along x or, if `lying`, along y."""
    places = np.arange(len(tips))
    x, y = (values, places) if lying else (places, values)
    return trace(x, y, tips, type="bar", orientation="h" if lying else "v", marker={"color": colour}, **style)


def axis(title: str = "", **style: Any) -> Json:
    look = {"gridcolor": RULE, "zeroline": False, "automargin": True, "fixedrange": True, "exponentformat": "B"}
    return (
        {"title": {"text": plain(title), "standoff": 10}, "separatethousands": True, "ticklabelstandoff": 5}
        | look
        | style
    )


def named_axis(names: list[str], every: int = 1, **style: Any) -> Json:
    """For `bars`, whose names may so repeat or look like numbers."""
    ticks: Json = {
        "tickvals": list(range(0, len(names), every)),
        "ticktext": [plain(name, 28) for name in names[::every]],
    }
    return axis(showgrid=False, **ticks, **style)


def chart(traces: list[Json], xaxis: Json, yaxis: Json, **layout: Any) -> Json:
    look = {
        "height": 330,
        "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 12, "color": MUTED},
        "margin": {"l": 10, "r": 16, "t": 16, "b": 10},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": MUTED, "font": {"color": INK}, "align": "left"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return {"data": traces, "layout": look | {"xaxis": xaxis, "yaxis": yaxis} | layout}


def threshold(side: str, at: float, label: str) -> Json:
    """A dashed line across a chart, at a value of x or y."""
    other = "y" if side == "x" else "x"
    ends = {f"{side}0": at, f"{side}1": at, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    words = {"text": plain(label), "textangle": 0, "padding": 5, "font": {"color": INK, "size": 11}}
    words |= (
        {"textposition": "start", "xanchor": "right", "yanchor": "bottom"}
        if side == "x"
        else {"textposition": "end", "xanchor": "right"}
    )
    return {"type": "line", "line": {"color": INK, "width": 1, "dash": "dot"}, "label": words} | ends
