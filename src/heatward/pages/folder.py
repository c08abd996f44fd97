"""A report's folder: one page, with its figures as PNG beside it."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from heatward.errors import HeatwardError
from heatward.pages.charts import data_url, save_chart
from heatward.pages.page import Image, Section, write_page
from heatward.storage import PathLike


class ReportFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HeatwardError(f"Cannot write the report in {path}: {error.strerror}.") from None

    def images(self, name: str, charts: Sequence[Figure], title: str) -> list[Image]:
        for number, figure in enumerate(charts, start=1):
            save_chart(figure, self.path / f"{name}_{number}.png")
        return [
            Image(data_url(figure), f"{title} {figure.get_suptitle()}".strip()) for figure in charts
        ]

    def write(
        self, lang: str, title: str, banners: Sequence[str], sections: Sequence[Section]
    ) -> Path:
        write_page(page := self.path / "index.html", lang, title, banners, sections)
        return page
