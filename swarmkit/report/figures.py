"""The look that all figures share, and their SVG and PDF forms."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogFormatter

# Okabe and Ito's colours, which colour-blind readers can tell apart; their yellow is too faint.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",  # text stays text, so the viewer's fonts draw any script
    "svg.hashsalt": "swarmkit",  # the same figure gives the same file
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
}
# A PDF holds its fonts. These have Chinese, Japanese and Korean, which matplotlib's own lacks.
_WIDER_FONTS = (
    *("Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Droid Sans Fallback"),
    *("WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Noto Sans CJK SC", "Noto Sans CJK JP"),
)


class Picture(NamedTuple):
    """A figure for the page and for a paper, and whether the PDF has every character."""

    svg: str
    pdf: bytes
    is_whole: bool


@cache
def _families() -> list[str]:
    installed = set(fontManager.get_font_names())
    return ["sans-serif", *(name for name in _WIDER_FONTS if name in installed)]


@contextmanager
def styled() -> Iterator[None]:
    """Build a figure and call `to_svg` inside this; it also works as a decorator, `@styled()`."""
    with matplotlib.rc_context(_STYLE | {"font.family": _families()}), warnings.catch_warnings():
        # matplotlib's font only measures the text, so a glyph that it lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class _PlainLogFormatter(LogFormatter):
    """Labels the usual ticks of a log axis without the mathematics that `styled` turns off."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def to_svg(figure: Figure) -> str:
    """The figure as an `<svg>` element, fit both for a page and for a file of its own."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter(_PlainLogFormatter())
                axis.set_minor_formatter(_PlainLogFormatter())
    buffer = io.StringIO()
    figure.savefig(
        buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    text = buffer.getvalue()
    return text[text.index("<svg") :]


def picture(figure: Figure) -> Picture:
    """Both forms of a figure."""
    svg, pdf = to_svg(figure), io.BytesIO()
    figure.set_layout_engine("none")  # it is laid out, which is half of the work
    with warnings.catch_warnings(record=True, action="always") as caught:
        figure.savefig(pdf, format="pdf", metadata={"Creator": "swarmkit", "CreationDate": None})
    return Picture(svg, pdf.getvalue(), not any("missing" in str(each.message) for each in caught))
