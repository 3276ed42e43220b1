from domainmt.memory.retrieval import Memory
from domainmt.memory.store import Store, exact_term
from domainmt.text.pair import Pair


def test_a_text_with_the_same_checksum_is_no_exact_match():
    assert exact_term("plumless") == exact_term("buckeroo")
    memory = Memory([Store.anew([Pair("plumless", "ohne Pflaumen")])])
    assert memory.exact("plumless").text == "ohne Pflaumen"
    assert memory.exact("buckeroo") is None
