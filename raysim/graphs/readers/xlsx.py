"""Excel workbooks, whose sheets are handed on as CSV."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable
from contextlib import closing

from raysim.core.errors import InputError
from raysim.graphs.readers.source import Source

MAX_WORKBOOK_BYTES = 2 * 10**9  # unpacked; a full sheet of ten columns takes a quarter of this
# openpyxl cannot tell this from an empty cell.
_FORMULA_WITHOUT_VALUE = rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'


def _cell_text(value: object) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return "" if value is None else f"{value:.0f}" if is_whole else str(value)


def _as_csv(rows: Iterable[tuple[object, ...]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for row in rows:
        cells = list(map(_cell_text, row))
        if cells and cells[0].startswith(("# ", "% ")):
            print(",".join(cells).rstrip(",").replace("\n", " "), file=text)
        else:
            writer.writerow(cells)
        if text.tell() > MAX_WORKBOOK_BYTES:
            raise InputError("a sheet has too many cells; save its table as CSV")
    return text.getvalue()


def _note_formulas(source: Source) -> None:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        parts = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        if count := sum(len(re.findall(_FORMULA_WITHOUT_VALUE, part)) for part in parts):
            source.note(f"{count:,} formulas have no saved value and are blank; save it in Excel")


def sheets(source: Source) -> list[Source]:
    """Those that are not empty. A formula gives the value that was last saved for it."""
    import openpyxl

    texts = {}
    try:
        book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs declare too few rows
                texts[sheet.title] = _as_csv(sheet.iter_rows(values_only=True))
        _note_formulas(source)
    except Exception as error:  # openpyxl fails on a damaged file in a dozen ways
        raise InputError(f"it is not a sound Excel workbook ({error}); save it again") from None
    filled = {title: text for title, text in texts.items() if text.strip('", \n')}
    return [Source(f"{source.name}/{title}", text.encode()) for title, text in filled.items()]
