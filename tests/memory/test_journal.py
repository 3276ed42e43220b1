"""Corrections outlive kills, other writers, and whatever DVC does to the files that it tracks."""

import shutil
import subprocess
import sys

import pytest

from domainmt.errors import InputError
from domainmt.memory.corrections import CorrectionLog
from domainmt.memory.journal import ProjectJournal, read_ledger
from domainmt.text.pair import Pair

WRITER = """
import itertools, pathlib, sys
from domainmt.memory.corrections import CorrectionLog, Pair
log = CorrectionLog.of_project(pathlib.Path(sys.argv[1]), "en", "de")
for n in itertools.count():
    log.learn([Pair(f"{sys.argv[2]}{n}", "ja")])
    print(f"{sys.argv[2]}{n}", flush=True)
"""


def teach(folder, *sources):
    for src in sources:
        CorrectionLog.of_project(folder, "en", "de").learn([Pair(src, 'schön\u2028\n"gut"')])


def sources(files):
    return [pair.src for pair in read_ledger(files, "en", "de").learned()]


def test_two_writers_that_are_killed_lose_nothing_that_they_acknowledged(tmp_path):
    commands = ([sys.executable, "-c", WRITER, tmp_path, name] for name in "ab")
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    try:
        acknowledged = [writer.stdout.readline() for writer in writers for _ in range(10)]
    finally:
        for writer in writers:
            writer.kill()
    acknowledged += [line for writer in writers for line in writer.communicate()[0].split()]
    journal = ProjectJournal(tmp_path)
    for files in (journal.originals(), journal.shared()):
        assert set(map(str.strip, acknowledged)) <= set(sources(files))


def test_a_line_that_was_cut_anywhere_spoils_no_other(tmp_path):
    teach(tmp_path, "a", "b")
    files = ProjectJournal(tmp_path).files()
    whole = files[0].read_bytes()
    for end in (
        *range(whole.index(b"\n") + 1, len(whole), 7),
        whole.rindex(b"\xb6"),
        len(whole) - 1,
    ):
        for file in files:
            file.write_bytes(whole[:end])
        kept = ["a", "b"] if end == len(whole) - 1 else ["a"]
        assert sources(files) == kept
        teach(tmp_path, "c")
        assert [sources([file]) for file in files] == [[*kept, "c"]] * 2


def test_a_file_that_an_editor_saved_reads_the_same(tmp_path):
    teach(tmp_path, "a", "b")
    [file] = ProjectJournal(tmp_path).shared()
    version = read_ledger([file], "en", "de").version
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert read_ledger([file], "en", "de").version == version


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"b"', "7", "not a correction"),
        ('"b"', '""', "not a correction"),
        ('"learn"', '"teach"', "not a correction"),
        ('"time": "', '"time": "noon', "not a correction"),
        ("}", "", "not a correction"),
        ('"format": 1', '"format": 2', "Upgrade"),
    ],
)
def test_a_damaged_line_is_named_and_stops_no_running_translator(tmp_path, caplog, old, new, cause):
    teach(tmp_path, "a", "b")
    log, [file] = CorrectionLog.of_project(tmp_path, "en", "de"), ProjectJournal(tmp_path).shared()
    before = log.current()
    first, second = file.read_text("utf-8").splitlines(keepends=True)
    file.write_text(first + second.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=cause) as raised:
        log.learn([Pair("c", "d")])
    assert (raised.value.file, raised.value.line or 2) == (file, 2)
    assert log.current() is log.current() is before
    assert caplog.text.count("cannot be read") == 1


@pytest.mark.parametrize("text", ["Save\tSpeichern", '{"src": "a", "tgt": "b"}\n', "\x00\xff"])
def test_a_file_of_another_kind_is_not_written_to(tmp_path, text):
    (file := tmp_path / "mine").write_text(text, "latin-1")
    with pytest.raises(InputError, match="line 1: this is not a correction"):
        CorrectionLog.of_file(file, "en", "de").learn([Pair("c", "d")])
    assert file.read_text("latin-1") == text


@pytest.mark.parametrize("way", ["removed", "reverted", "hardlink_to", "symlink_to"])
def test_what_dvc_takes_away_still_counts_and_is_put_back(tmp_path, way):
    teach(tmp_path, "a")
    journal, cached = ProjectJournal(tmp_path), tmp_path / "cached"
    [file] = journal.shared()
    shutil.copy(file, cached)
    teach(tmp_path, "b")
    file.unlink()
    if way == "reverted":
        shutil.copy(cached, file)
    elif way != "removed":
        getattr(file, way)(cached)
    assert sources(journal.files()) == ["a", "b"]
    CorrectionLog.of_project(tmp_path, "en", "de").learn([])
    assert (sources([file]), sources([cached])) == (["a", "b"], ["a"])


def test_copies_of_a_project_write_files_of_their_own_which_merge(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    teach(ours, "a")
    shutil.copytree(ours, theirs)
    teach(ours, "b")
    teach(theirs, "c")
    running = CorrectionLog.of_project(theirs, "en", "de")
    shutil.copytree(ours / "corrections", theirs / "corrections", dirs_exist_ok=True)
    teach(theirs, "d")
    shutil.copytree(theirs / "corrections", ours / "corrections", dirs_exist_ok=True)
    assert sources(ProjectJournal(ours).shared()) == ["a", "b", "c", "d"]
    assert running.version == CorrectionLog.of_project(ours, "en", "de").version
