"""The report as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from PIL import Image

from facemend.evaluation.published import QUOTED

Table = dict[str, dict[str, float]]  # By row and column.
PLOTTED = {"psnr": "PSNR (higher is better)", "ssim": "SSIM (higher is better)", "lpips": "LPIPS-VGG (lower is better)"}


@dataclass(frozen=True)
class Section:
    name: str  # Also that of its sheet's file.
    title: str
    table: Table = field(default_factory=dict)
    sheet: Image.Image | None = None


def _data_url(content: io.BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def _sheet_url(sheet: Image.Image) -> str:
    sheet.save(content := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    return _data_url(content, "jpeg")


def _plot_url(sections: Sequence[Section]) -> str | None:
    fills = {each.name: each.table for each in sections if any("psnr" in row for row in each.table.values())}
    if not fills:
        return None
    figure = Figure((12, 1.6 + 0.35 * len(fills)), layout="constrained")
    contenders = list(next(iter(fills.values())))
    plotted = {
        metric: title for metric, title in PLOTTED.items() if metric in next(iter(fills.values()))[contenders[0]]
    }
    for axes, (metric, title) in zip(figure.subplots(1, len(plotted), sharey=True), plotted.items(), strict=True):
        lines = [
            axes.plot([table[name][metric] for table in fills.values()], list(fills), "o")[0] for name in contenders
        ]
        axes.set(title=title, ylim=(len(fills) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    for text in figure.legend(lines, contenders, loc="outside lower center", ncols=4).get_texts():
        text.set_parse_math(False)
    figure.savefig(content := io.BytesIO(), format="png", dpi=110)
    return _data_url(content, "png")


def render(sections: Sequence[Section], method: Mapping[str, object]) -> str:
    environment = Environment(loader=PackageLoader("facemend.evaluation", "."), autoescape=True)
    environment.filters["sheet_url"] = _sheet_url
    template = environment.get_template("page.html")
    return template.render(sections=sections, method=method, plot=_plot_url(sections), quoted=QUOTED)
