"""Writing: nothing of the user's is lost, replaced by another kind of file, or left half done."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from lunarbook import LunarbookError
from lunarbook.cli import main
from lunarbook.files import refuse_strangers, write_file, write_files


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_written_through_and_the_mode_is_kept(link, tmp_path):
    real, other_name = tmp_path / "real.csv", tmp_path / "link.csv"
    real.write_text("old")
    real.chmod(0o600)
    link(other_name, real)
    write_file(other_name, b"new")
    assert real.read_text() == "new" and other_name.samefile(real)
    assert real.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.iterdir())) == 2


def test_a_pipe_a_folder_and_a_read_only_file_are_refused(tmp_path, capsys, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    (private := tmp_path / "private.csv").write_text("old")
    monkeypatch.setattr(os, "access", lambda path, mode: path != private)  # root may write anything
    for output, cause in ((pipe, "a pipe"), (tmp_path, "a folder"), (private, "read-only")):
        assert main(["convert", "bogor", "-o", str(output)]) == 1
        assert cause in capsys.readouterr().err
    assert pipe.is_fifo() and private.read_text() == "old"


def test_a_link_that_leads_to_itself_is_refused(tmp_path, capsys):
    (link := tmp_path / "months.csv").symlink_to("months.csv")
    for output in (link, link / "inside.csv"):
        assert main(["convert", "bogor", "-o", str(output)]) == 1
        assert f"Cannot write {output}" in capsys.readouterr().err


def test_one_locked_file_leaves_all_as_they_were(tmp_path, monkeypatch):
    page, new, table = (tmp_path / name for name in ("page", "new", "table"))
    write_files({page: b"old page", table: b"old table"})
    replace = Path.replace

    def as_if_open_in_excel(draft, target):
        if target == table:
            raise PermissionError(13, "Permission denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_if_open_in_excel)
    with pytest.raises(LunarbookError, match="Cannot write .*table.*Close any program"):
        write_files({page: b"new page", new: b"new", table: b"new table"})
    kept = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert kept == {"page": b"old page", "table": b"old table"}


def test_only_a_strangers_file_is_refused(tmp_path):
    write_files({tmp_path / "ours": b"mark", tmp_path / "theirs": b"notes"})

    def is_ours(path):
        return path.read_bytes() == b"mark"

    refuse_strangers([tmp_path / "ours", tmp_path / "absent"], is_ours)
    with pytest.raises(LunarbookError, match="theirs is not as lunarbook wrote it"):
        refuse_strangers([tmp_path / "theirs"], is_ours)


@pytest.mark.parametrize("folder", ["bogor", "hijri"])
def test_a_built_in_name_is_not_taken_for_a_path(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["convert", "bogor", "--calendar", "hijri", "-o", f"{folder}/months.csv"]
    assert main(words) == 0 == main(words)


def test_any_name_can_be_printed_to_a_windows_code_page():
    words = ["outlook", "bogor", "--indices", "none", "--name", "Şanlıurfa"]
    script = "import sys; from lunarbook.cli import main; sys.exit(main())"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", script, *words], env=environment)
    assert "Şanlıurfa" in printed.decode()
