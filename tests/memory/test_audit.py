from domainmt.memory.audit import ambiguous_sources
from domainmt.text.pair import Pair


def test_only_a_source_with_many_different_translations_is_ambiguous():
    pairs = [Pair("Home" + " " * (n % 2), f"Unfall {n}: Zu Hause") for n in range(6)]
    pairs += [Pair("Date", f"Datum {n}") for n in range(5)]
    pairs += [Pair("Save", "Speichern" + " " * n) for n in range(9)]
    assert ambiguous_sources(lambda: pairs) == {"Home"}
    assert ambiguous_sources(list) == set()
