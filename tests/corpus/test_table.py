import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from domainmt.corpus.table import BATCH_ROWS, SCHEMA, count_rows, read_table, write_table
from domainmt.errors import InputError
from domainmt.text.pair import Pair


@pytest.mark.parametrize("size", [0, 3, BATCH_ROWS + 1])
def test_round_trip(tmp_path, size):
    pairs = [Pair(f"{n} ü", "", str(n // 2) if n % 3 else None, "law") for n in range(size)]
    assert write_table(iter(pairs), tmp_path / "a") == count_rows(tmp_path / "a") == size
    assert list(read_table(tmp_path / "a")) == pairs
    write_table(pairs, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_failure_leaves_the_old_table(tmp_path):
    def failing():
        yield Pair("new", "neu")
        raise InputError("bad")

    write_table([Pair("old", "alt")], tmp_path / "a")
    with pytest.raises(InputError):
        write_table(failing(), tmp_path / "a")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    assert list(read_table(tmp_path / "a")) == [Pair("old", "alt")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("newer", "Upgrade"), ("foreign", "no format"), ("cut", "damaged"), ("absent", "no such")],
)
def test_unreadable_tables(tmp_path, name, message):
    pq.write_table(SCHEMA.with_metadata({"format": "99"}).empty_table(), tmp_path / "newer")
    pq.write_table(pa.table({"a": [1]}), tmp_path / "foreign")
    (tmp_path / "cut").write_bytes((tmp_path / "newer").read_bytes()[:-9])
    with pytest.raises(InputError, match=message):
        count_rows(tmp_path / name)
