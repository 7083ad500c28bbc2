import openpyxl
import pytest

from lunarbook.reading import read_station


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file and reads it."""

    def save_and_read(content, file="gauge.csv", **options):
        (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_station(tmp_path / file, **options)

    return save_and_read


@pytest.fixture
def folder(tmp_path):
    """Saves texts or pandas tables as the CSV files of a folder, and reads it."""

    def save_and_read(files, **options):
        for name, content in files.items():
            text = content if isinstance(content, str) else content.to_csv()
            (tmp_path / f"{name}.csv").write_text(text)
        return read_station(tmp_path, **options)

    return save_and_read


@pytest.fixture
def workbook(tmp_path):
    """Saves sheets of rows as a workbook and returns its path."""

    def save(sheets, file="gauge.xlsx"):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        book.save(tmp_path / file)
        return tmp_path / file

    return save


@pytest.fixture(scope="session")
def amounts():
    """A station's readings as {"day" or "first/last": millimetres}."""

    def by_span(station):
        return {
            f"{span.start:%Y-%m-%d}" + (f"/{span.end:%m-%d}" if span.end > span.start else ""): (
                span.rain_mm
            )
            for span in station.record.itertuples()
            if span.days_observed
        }

    return by_span
