"""One HTML file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from heatward.pages.fonts import embedded_font
from heatward.storage import replacing


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold words, and the rest numbers."""

    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


@dataclass(frozen=True)
class Image:
    url: str
    description: str


@dataclass(frozen=True)
class Verdict:
    subject: str
    finding: str
    evidence: str
    good: bool


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str]
    images: Sequence[Image] = field(default_factory=list)
    tables: Sequence[Table] = field(default_factory=list)
    verdicts: Sequence[Verdict] = field(default_factory=list)


def write_page(
    path: Path, lang: str, title: str, banners: Sequence[str], sections: Sequence[Section]
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("heatward.pages", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html")
    content = {"lang": lang, "title": title, "banners": banners, "sections": sections}
    page = template.render(content, font=embedded_font(template.render(content)))
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")
