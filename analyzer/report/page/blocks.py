"""What the page is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from matplotlib.figure import Figure

from analyzer.report.cells import Table
from analyzer.report.figures.sheet import figure_bytes
from analyzer.report.missing import NoData


@dataclass(frozen=True)
class Picture:
    name: str  # of its files
    png: bytes
    pdf: bytes
    inches: tuple[float, float]


@dataclass(frozen=True)
class Fold:
    """A table under a heading that opens and closes it."""

    title: str
    table: Table
    open: bool = False
    model: str | None = None  # the model whose colour goes beside the title


@dataclass(frozen=True)
class Excerpt:
    title: str
    model: str
    before: str
    collapse: str
    after: str
    link: str


Content = Picture | list[Table] | list[Fold] | list[Excerpt]


@dataclass(frozen=True)
class Block:
    title: str
    how_to_read: str
    content: Content | NoData


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    source: str  # where the paper has it
    blocks: list[Block]

    @property
    def has_data(self) -> bool:
        return not all(isinstance(block.content, NoData) for block in self.blocks)


def block(title: str, how_to_read: str, make: Callable[[], Content]) -> Block:
    try:
        return Block(title, how_to_read, make())
    except NoData as missing:
        return Block(title, how_to_read, missing)


def figure_block(name: str, title: str, how_to_read: str, plot: Callable[[], Figure]) -> Block:
    def picture() -> Picture:
        figure = plot()
        size = figure.get_figwidth(), figure.get_figheight()
        return Picture(name, figure_bytes(figure, "png"), figure_bytes(figure, "pdf"), size)

    return block(title, how_to_read, picture)


def section(id: str, title: str, source: str, *blocks: Block) -> Section:
    """Leaves out empty blocks, and makes one of those that wait for the same command."""
    present = [block for block in blocks if block.content and not isinstance(block.content, NoData)]
    absent = [block for block in blocks if isinstance(block.content, NoData)]
    for _, alike in groupby(absent, key=lambda block: str(block.content)):
        waiting = list(alike)
        present.append(Block(" · ".join(block.title for block in waiting), "", waiting[0].content))
    return Section(id, title, source, present)


def pictures(sections: list[Section]) -> list[Picture]:
    contents = (block.content for section in sections for block in section.blocks)
    return [content for content in contents if isinstance(content, Picture)]
