import gzip
import io
import zipfile

import openpyxl
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import read_station, sheets

TABLE = b"date,rain\n2020-01-01,3\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_archives_are_read_in_place_and_left_unchanged(read, amounts, tmp_path):
    content = zipped(
        {"../inner.zip": zipped({"a.csv.gz": gzip.compress(TABLE)}), "__MACOSX/a.csv": "x"}
    )
    assert amounts(read(content, "all.zip")) == {"2020-01-01": 3}
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]
    assert not (tmp_path.parent / "inner.zip").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE * 300, "for one file"),
        (gzip.compress(TABLE * 300), "for one file"),
        (zipped({"a.csv": TABLE * 300}), "for one file"),
        (zipped({f"{n}.csv": TABLE * 200 for n in range(3)}), "unpacked"),
        (zipped({"[Content_Types].xml": TABLE * 500}), "unpacked"),
        (zipped({f"{n}.csv": TABLE for n in range(11)}), "10 files"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(TABLE)))), "over 3 archives"),
        (gzip.compress(TABLE)[:-9], "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused(read, monkeypatch, content, message):
    monkeypatch.setattr(sheets, "MAX_FILE_BYTES", 5000)
    monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", 10_000)
    monkeypatch.setattr(sheets, "MAX_FILES", 10)
    with pytest.raises(LunarbookError, match=message):
        read(content)


def test_a_stray_cell_far_away_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "wide.xlsx")
    with pytest.raises(LunarbookError, match="1,048,576 rows and 16,384 columns"):
        read_station(tmp_path / "wide.xlsx")
