"""The ways in which people save a download again."""

import csv
import datetime as dt
import gzip
import io
import re
import zipfile

import xlsxwriter

from heatward.tables.text import SEPARATORS, split_line


def cells_of(text):
    separator = max(SEPARATORS[:4], key=lambda s: len(split_line(text.strip().splitlines()[-1], s)))
    if len(split_line(text.strip().splitlines()[-1], separator)) == 1:
        return [line.split() for line in text.splitlines()]
    return [split_line(line, separator) for line in text.splitlines()]


def excel_csv(text):
    """As a German Excel saves it: semicolons, decimal commas, and every row padded."""
    rows, saved = cells_of(text), io.StringIO()
    for row in rows:
        cells = [
            cell.replace(".", ",") if re.fullmatch(r"-?\d+\.\d+", cell) else cell for cell in row
        ]
        csv.writer(saved, delimiter=";").writerow(cells + [""] * (max(map(len, rows)) - len(row)))
    return saved.getvalue().encode("utf-8-sig")


def workbook(text):
    with xlsxwriter.Workbook(
        saved := io.BytesIO(), {"default_date_format": "yyyy-mm-dd hh:mm"}
    ) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(cells_of(text)):
            for position, cell in enumerate(row):
                if re.fullmatch(r"\d{4}-\d\d-\d\d([T ][\d:]+)?", cell):
                    cell = dt.datetime.fromisoformat(cell)
                elif re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", cell):
                    cell = float(cell)
                sheet.write(number, position, cell)
    return saved.getvalue()


def zipped(**members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


RESAVED = {
    "as downloaded": str.encode,
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n",
    "unicode text": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "zipped": lambda text: zipped(readme="About these data", weather=gzip.compress(text.encode())),
    "excel csv": excel_csv,
    "workbook": workbook,
}
