from domainmt.corpus.table import write_table
from domainmt.text.pair import Pair
from domainmt.topics.text import documents_of, read_documents


def test_the_users_files_are_read_in_any_format_and_else_the_source_side_of_train(tmp_path):
    train, folder = tmp_path / "train.parquet", tmp_path / "text"
    write_table([Pair("a", "A", "1"), Pair("b", "B", "1"), Pair("c", "C"), Pair("d", "D")], train)
    folder.mkdir()
    (folder / "articles.txt").write_text("One.\nTwo.\n\nThree.\n")
    (folder / "lines.en").write_text("Four.\nFive.\n")
    (folder / "table.tsv").write_text("doc\tde\ten\n1\tSechs.\tSix.\n1\t\tSeven.\n")

    assert list(read_documents([], "en", train)) == [["a", "b"], ["c"], ["d"]]
    found = [" ".join(document) for document in read_documents([folder], "en", train)]
    assert found == ["One. Two.", "Three.", "Four.", "Five.", "Six. Seven."]


def test_monolingual_text_is_decoded_and_holds_nothing_that_is_held_out(tmp_path):
    write_table([Pair("The river is clean.", "x")], dev := tmp_path / "dev.parquet")
    (tmp_path / "a.txt").write_text("The river is clean!\nA naïve café.\n", "cp1252")
    documents = read_documents([tmp_path / "a.txt"], "en", dev, "cp1252", [dev])
    assert list(documents) == [["A naïve café."]]


def test_an_endless_document_is_not_held_whole():
    assert len(next(documents_of(iter(lambda: Pair("a", "", "1"), None)))) == 1000
