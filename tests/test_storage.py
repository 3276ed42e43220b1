import os
import stat
from pathlib import Path

import pytest

from domainmt.errors import InputError
from domainmt.storage import (
    atomic,
    check_output,
    code_digest,
    copy_folder,
    read_metadata,
    write_metadata,
    write_text,
)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    file = tmp_path / "out.txt"
    write_text(file, "old")
    with pytest.raises(RuntimeError), atomic(file) as scratch:
        scratch.write_text("new")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", "old")]


def test_a_folder_replaces_a_folder_and_a_dead_writers_scraps_go(tmp_path):
    write_text(tmp_path / "out" / "old", "")
    write_text(tmp_path / f".out.{2**22 + 1}.partial" / "scrap", "")  # no process has this id
    write_text(tmp_path / f".out.{os.getppid()}.partial" / "busy", "")
    with atomic(tmp_path / "out") as scratch:
        write_text(scratch / "new", "")
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["busy", "new"]


def test_a_folder_is_whole_if_its_writer_dies_while_deleting_the_old_one(tmp_path, monkeypatch):
    def die(folder):
        (folder / "old").unlink()
        raise KeyboardInterrupt

    write_text(tmp_path / "out" / "old", "")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "out") as scratch:
        write_text(scratch / "new", "")
        monkeypatch.setattr("shutil.rmtree", die)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["new"]


def test_a_copy_has_no_hidden_files_but_the_lists_of_machine_translations(tmp_path):
    for name in ("app/de.json", "app/.de.json.review.csv", "app/.env", ".git/config"):
        write_text(tmp_path / "from" / name, "")
    copy_folder(tmp_path / "from", tmp_path / "to")
    copied = {path.name for path in (tmp_path / "to").rglob("*")}
    assert copied == {"app", "de.json", ".de.json.review.csv"}


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (tmp_path / "private").touch(0o600)
    write_text(tmp_path / "private", "new")
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


def test_a_newer_format_is_refused_and_an_older_one_read(tmp_path):
    write_metadata(tmp_path / "meta.json", 2, {"k": 4})
    assert read_metadata(tmp_path / "meta.json", 3) == {"k": 4}
    with pytest.raises(InputError, match=r"format 2.*Upgrade domainmt"):
        read_metadata(tmp_path / "meta.json", 1)


def test_the_code_digest_covers_templates_and_ignores_what_only_some_installs_have(tmp_path):
    write_text(tmp_path / "report" / "page.html", "one")
    before = code_digest(tmp_path)
    for stray in ("__pycache__/a.pyc", "project/files/dvc.yaml", "report/.DS_Store", "a.py~"):
        write_text(tmp_path / stray, "")
    assert code_digest(tmp_path) == before
    write_text(tmp_path / "report" / "page.html", "two")
    assert code_digest(tmp_path) != before


@pytest.mark.parametrize("route", ["same", "symlink", "hard link", "folder", "link in folder"])
def test_an_output_that_is_read_is_refused_by_any_name(tmp_path, route):
    output, other = tmp_path / "data" / "a.tsv", tmp_path / "other" / "b.tsv"
    write_text(output, "work")
    other.parent.mkdir()
    (other.hardlink_to if route == "hard link" else other.symlink_to)(output)
    read = {"same": output, "folder": output.parent, "link in folder": other.parent}
    with pytest.raises(InputError, match="also read"):
        check_output(output, [None, "opus:KDE4", read.get(route, other)])
    check_output(output.with_name("new.tsv"), [read.get(route, other)])


def test_an_output_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    write_text(tmp_path / "file", "")
    for name, cause in [("loop", "symbolic links"), (".", "a folder"), ("file/x", "Not a dir")]:
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name)
    check_output(Path("/dev/null"), ["/dev/null"])
    check_output(tmp_path / "new" / "folders" / "file")


def test_a_read_only_output_is_refused(tmp_path):
    write_text(tmp_path / "file", "")
    (tmp_path / "file").chmod(0o444)
    with pytest.raises(InputError, match="it is read-only"):
        check_output(tmp_path / "file")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write in any folder")
def test_an_output_in_a_read_only_folder_is_refused(tmp_path):
    (tmp_path / "locked").mkdir(0o555)
    with pytest.raises(InputError, match="locked is read-only"):
        check_output(tmp_path / "locked" / "new" / "file")
