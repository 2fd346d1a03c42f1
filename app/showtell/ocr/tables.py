"""Tables in the forms that readers give them: tabs, Markdown, HTML and OTSL."""

import html.parser
import re
from collections.abc import Iterator

from showtell.ocr.page import Page

Table = list[list[str]]
_RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+\s*(:?-+:?)?\s*")


def blocks(page: Page) -> Iterator[str | Table]:
    for block in re.split(r"\n\s*\n", page.text):
        lines = block.strip("\n").split("\n")
        rule = next((at for at, line in enumerate(lines) if _RULE.fullmatch(line)), 0)
        if page.is_markdown and rule:
            if before := "\n".join(lines[: rule - 1]):
                yield before
            yield [_cells(line) for line in (lines[rule - 1], *lines[rule + 1 :])]
        elif "\t" in block:
            yield [line.split("\t") for line in lines]
        elif block.strip():
            yield "\n".join(lines)


def padded(table: Table) -> Table:
    width = max(map(len, table))
    return [row + [""] * (width - len(row)) for row in table]


def to_markdown(table: Table) -> str:
    rows = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in padded(table)]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def with_markdown_tables(text: str) -> str:
    """GLM-OCR writes its tables in HTML, and MiniCPM-OCR in OTSL."""

    def converted(table: Table) -> str:
        return f"\n\n{to_markdown(table)}\n\n" if any(table) else ""

    text = re.sub(r"(?is)<table\b.*?(?:</table>|\Z)", lambda m: converted(_from_html(m[0])), text)
    return re.sub(
        r"(?s)<[fe]cel>.*(?:<nl>|\Z)", lambda m: converted(_from_otsl(m[0])), text
    ).strip()


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def _from_otsl(text: str) -> Table:
    rows = (re.split(r"<(?:fcel|ecel|lcel|ucel|xcel)>", row)[1:] for row in text.split("<nl>"))
    return [row for row in rows if row]


def _from_html(text: str) -> Table:
    parser = _TableParser()
    parser.feed(text)
    parser.close()
    width = max((column for _, column in parser.cells), default=-1) + 1
    return [
        [parser.cells.get((row, column), "") for column in range(width)]
        for row in range(parser.row + 1)
    ]


class _TableParser(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[tuple[int, int], str] = {}
        self.row = -1
        self._at: tuple[int, int] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr" or (tag in ("td", "th") and self.row < 0):
            self.row, self._at = self.row + 1, None
        if tag in ("td", "th"):
            spans = {name: min(int(v), 50) for name, v in attrs if v and v.isdecimal()}
            column = self._at[1] if self._at else 0
            while (self.row, column) in self.cells:
                column += 1
            self._at = (self.row, column)
            for down in range(spans.get("rowspan") or 1):
                for across in range(spans.get("colspan") or 1):
                    self.cells[self.row + down, column + across] = ""
        elif tag == "br":
            self.handle_data(" ")

    def handle_data(self, data: str) -> None:
        if self._at:
            self.cells[self._at] += data
