"""From a table's text to its cells. pandas splits them, so quoting and line breaks are not ours."""

import io
import re
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.column_names import named_ends
from raysim.graphs.readers.cells import all_numbers
from raysim.graphs.readers.source import Source
from raysim_kernels import Array

SAMPLE_ROWS, MAX_TITLE_ROWS, MAX_COLUMNS = 200, 10, 20_000
SPARE_COLUMNS = 256  # blank ones, which a spreadsheet may leave beside an edge list
DELIMITERS = "\t;,|"  # in order of precedence; failing these, " " stands for any white space
SPREADSHEET_ERROR = r"#(?:N/A|[A-Z/0]+[!?])"
TUPLE = r"\([^()\n]*\)"  # networkx writes a grid's nodes so, with a space inside
_ATTRIBUTES = r"\{(?<=[\s,;|].)(?:'.*)?\}(?=[ \t]*\n)"  # and this after an edge
_COMMENT = rf"\n[ \t]*+(?!{SPREADSHEET_ERROR}[,;\t])[#%].*"
_QUOTED = r'(?:[^"]++|"")*+"'  # after its opening quote
_ONE_CELL = rf'"(?<=[\s,;|].){_QUOTED}|{TUPLE}|{_ATTRIBUTES}'
_NEEDS_TABS = r"\n\t.+\t|\n(?=.*\t)(?=.*[^\W\d] \w)"  # a blank corner, or names with spaces
_AS_TYPED = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
OPEN_QUOTE = "opens a quote that it does not close"
UNEVEN = (
    "has more or fewer fields than the others; is it cut short, or does a label need quotes? "
    "If lines list a node's neighbours, use --format adjlist or --format sif"
)


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, less the blank ones at the end


def column(rows: list[Row], place: int) -> list[str]:
    return [row.cells[place] for row in rows if place < len(row.cells)]


def _find_delimiter(text: str) -> str:
    """The one that splits most of the first lines, and by choice one that reveals a header."""
    plain = re.sub(_COMMENT, "", "\n" + text[: 2**18] + "\n")
    plain = re.sub(_ONE_CELL, lambda found: re.sub(r"\W", "_", found[0]), plain)
    lines = [line for line in plain.split("\n") if line.strip(" \t;,|")][:SAMPLE_ROWS]
    words = [line.split(" # ")[0].split() for line in lines[len(lines) // 2 :]]
    fits = [x for x in DELIMITERS if 2 * sum(x in y.rstrip(x + " ") for y in lines) >= len(lines)]
    is_even = len(set(map(len, words))) == 1 and not re.search(_NEEDS_TABS, plain[: 2**12])
    if "\t" in fits and is_even and len(words[0]) > 1 and all(map(all_numbers, words)):
        return " "  # numbers, with tabs and spaces mixed
    if all(len(x) > 2 and "," not in x[0] + x[1] and all_numbers(x[2:]) for x in words):
        fits = [x for x in fits if x != ","]  # the commas are decimal marks
    for mark in [*fits, None]:
        for line in lines[:MAX_TITLE_ROWS]:
            ends, extra = named_ends(line.split(mark)), len(words[-1]) - len(line.split())
            if ends and (mark or (ends[1] - ends[0] == 1 and extra in (0, 1))):
                return mark or " "
    return fits[0] if fits else " "


class Table:
    """`data` has a blank line 0, no comments, and quotes around networkx's tuples and dicts."""

    def __init__(self, source: Source, delimiter: str | None = None) -> None:
        self.source, self.delimiter = source, delimiter or _find_delimiter(source.text)
        self.comments: dict[int, str] = {}  # by line
        self.continued: list[int] = []  # the lines that go on with a quoted cell
        self._line = self._place = 0
        edge = r"\s" if self.delimiter == " " else rf"[\n{self.delimiter}]"
        special = rf'{_COMMENT}|"(?:(?<={edge}.)|(?<={edge} .)){_QUOTED}|{_ATTRIBUTES}'
        special += r"|#(?<=\s.)(?!\S).*|\((?<=\s.)[^()\n]*\)(?!\S)" * (self.delimiter == " ")
        text = source.text + "\n" * (source.text[-1] != "\n")
        last = max(map(text.rfind, '"#%{('))
        end = last + 1 and text.index("\n", last) + 1  # the rest is plain
        self.data = (re.sub(special, self._tidy, "\n" + text[:end]) + text[end:]).encode()
        if not (sample := self.rows(SAMPLE_ROWS)):
            raise InputError("it is empty but for comments: it lists no edges")
        self.sample, self.first_line = sample, sample[0].line
        self.preamble = "\n".join(x for k, x in self.comments.items() if k < self.first_line)

    def _tidy(self, found: re.Match[str]) -> str:
        part, text = found[0], found.string
        if part[0] in "({":
            return '"' + part.replace('"', '""') + '"'
        if "\n" not in part:
            return part if part[0] == '"' else ""  # a remark at the end of a line
        self._line += text.count("\n", self._place, found.start() + 1)
        self._place = found.start() + 1
        if part[0] == "\n":
            self.comments[self._line] = part.strip()
            return "\n"
        if self.delimiter == " " or text[found.end()] not in self.delimiter + "\n":
            raise self.source.fault(self._line, OPEN_QUOTE)
        self.continued += range(self._line + 1, self._line + 1 + part.count("\n"))
        return part

    def below(self, line: int) -> bytes:
        return self.data.split(b"\n", line)[-1]

    def split(self, comment: str) -> list[str]:
        mark = self.delimiter.strip(" ") or None
        return [cell.strip(' "') for cell in comment.rstrip(mark).split(mark)]

    def parse(self, first_line: int, width: int, most: int, **options: Any) -> tuple[Array, Any]:
        """Each row's line, and a frame of `width` columns, or of up to `most` if it needs them."""
        import pandas as pd

        options |= {"sep": self.delimiter.replace(" ", r"\s+")} | _AS_TYPED
        # pandas would not check the length of a first row, so it gets a blank one.
        data = b"\n" + self.below(first_line) if first_line > 1 else self.data
        lines = np.arange(first_line - 1, first_line + (options.get("nrows") or data.count(b"\n")))
        lines = np.setdiff1d(lines, self.continued) if self.continued else lines
        while True:
            try:
                frame = pd.read_csv(io.BytesIO(data), names=range(width), **options)
                return lines[: len(frame)], frame
            except pd.errors.ParserError as error:
                found = re.search(r"(line|row) (\d+)(?:, saw (\d+))?", str(error))
            if not (found and found[3] and int(found[3]) <= most):
                row = int(found[2]) - (found[1] == "line") if found else 1  # lines count from 1
                raise self.source.fault(lines[row], UNEVEN if found and found[3] else OPEN_QUOTE)
            width = max(int(found[3]), width + width // 2)

    def rows(self, most: int) -> list[Row]:
        """The first rows that are not blank."""
        filled = islice(re.finditer(rb'[^\s",;|].*', self.data), most + len(self.continued))
        count = self.data.count(b"\n", 0, max((line.end() for line in filled), default=0)) + 1
        lines, frame = self.parse(1, 2, MAX_COLUMNS, dtype=object, nrows=count)
        texts = ("\0".join(map(str.strip, cells)).rstrip("\0") for cells in frame.values.tolist())
        return [Row(k, x.split("\0")) for k, x in zip(lines.tolist(), texts, strict=True) if x]

    def columns(self, sample: list[Row], width: int, wanted: set[Any]) -> tuple[Array, list[Array]]:
        """From the sample down, as UTF-8: the wanted columns whole, and the others' first bytes.

        Cells of a fixed size are ten times as fast as strings, so they grow only as they must.
        """
        line, most = sample[0].line, width + SPARE_COLUMNS
        kinds: dict[int, Any] = {k: "S8" if k in wanted else "S1" for k in range(most)}
        cut = {k for _, cells in sample for k, x in enumerate(cells) if len(x) >= 8} & wanted
        while True:
            kinds |= {k: "S32" if kinds[k] == "S8" else object for k in cut}
            sized = {k: kind for k, kind in kinds.items() if kind is not object}
            whole = dict.fromkeys(kinds.keys() - sized, str.encode)
            lines, frame = self.parse(line, width + 1, most, dtype=sized, converters=whole)
            found = [np.ascontiguousarray(frame[k], kinds[k]) for k in frame]
            cut = {k for k in wanted & sized.keys() if found[k][:, None].view("u1")[:, -1].any()}
            if not cut:
                return lines, found

    def refuse_hashtags(self, width: int | None, first_line: int) -> None:
        """Among names, a line such as `#python #numpy` may be an edge."""
        for line, text in self.comments.items():
            cells = self.split(re.sub(r"\{.*", "{}", text))
            is_tag = re.match(r"[#%](?!source|from|src|node)\w", text, re.IGNORECASE)
            if is_tag and line > first_line and width in (None, len(cells)):
                remedy = f"put the label in quotes, or a space after the {text[0]}"
                raise self.source.fault(line, f"may be a comment or an edge; {remedy}")

    def note_skipped(self, titles: list[Row]) -> None:
        self.source.note_skipped(self.comments, "comments")
        self.source.note_skipped((row.line for row in titles), "above the table")
        self.source.note_lines("read {} as part of a quoted cell above", self.continued)
