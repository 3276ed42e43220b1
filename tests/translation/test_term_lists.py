from domainmt.translation.term_lists import read_entries


def test_only_a_persons_terms_are_entries(tmp_path):
    rows = ["en;cs;domainmt_cs", "river;řeka;", "Acme;;", "cart;#N/A;", "tea;káva;machine"]
    (tmp_path / "terms.csv").write_text("\n".join(rows), "cp1250")
    entries = read_entries(tmp_path / "terms.csv", "en", "cs", "windows-1250")
    assert list(entries) == [("river", "řeka", 2), ("Acme", "", 3)]
