import pytest

from domainmt.corpus.reading import read_corpus
from domainmt.corpus.swapped import is_swapped, refuse_swapped, refuse_third_language
from domainmt.errors import InputError
from domainmt.text.pair import Pair

TEXT = {
    "en": ["The order could not be saved.", "Please try again later.", "Your ticket is ready."],
    "de": [
        "Die Bestellung konnte nicht gespeichert werden.",
        "Bitte versuchen Sie es später noch einmal.",
        "Ihre Fahrkarte ist fertig.",
    ],
    "fr": [
        "La commande n'a pas pu être enregistrée.",
        "Réessayez plus tard.",
        "Votre billet est prêt.",
    ],
    "ja": [
        "注文を保存できませんでした。",
        "後でもう一度お試しください。",
        "切符の準備ができました。",
    ],
    "fur": [
        "Nol è stât pussibil salvâ l'ordin.",
        "Torne a provâ plui tart.",
        "Il biliet al è pront.",
    ],
    "hr": [
        "Narudžbu nije moguće spremiti.",
        "Pokušajte ponovno kasnije.",
        "Vaša karta je spremna.",
    ],
    "bs": ["Narudžbu nije moguće sačuvati.", "Pokušajte ponovo kasnije.", "Vaša karta je spremna."],
}


def pairs(src, tgt):
    return list(map(Pair, TEXT[src], TEXT[tgt]))


@pytest.mark.parametrize(("src", "tgt"), [("en", "de"), ("ja", "en"), ("en", "fur"), ("fur", "de")])
def test_a_swap_is_seen_if_one_language_is_known(src, tgt):
    assert is_swapped(pairs(tgt, src), src, tgt)
    assert not is_swapped(pairs(src, tgt), src, tgt)


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        (("hr", "bs"), ("hr", "bs")),
        (("bs", "hr"), ("bs", "hr")),
        (("en", "en"), ("en", "de")),
        (("de", "de"), ("en", "de")),
        (("en", "en"), ("en-US", "en-GB")),
    ],
)
def test_close_languages_and_untranslated_text_are_no_swap(text, stated):
    assert not is_swapped(pairs(*text), *stated)


def test_a_sound_file_passes_whole_and_a_swapped_end_is_found():
    sound = pairs("en", "de") * 300
    assert list(refuse_swapped(sound, "en", "de", "a.tsv")) == sound
    assert list(refuse_swapped(sound, "de", None, "a.tsv")) == sound
    with pytest.raises(InputError, match=r"a\.tsv: its languages are swapped from pair"):
        list(refuse_swapped(sound + pairs("de", "en") * 300, "en-US", "German", "a.tsv"))


def test_a_third_language_is_refused_if_the_path_and_the_text_agree():
    for file in ("fr/a.tsv", "fr.tsv", "data/app_fr.csv"):
        with pytest.raises(InputError, match=r"no text in 'de' \(languages found: en, fr\)"):
            refuse_third_language(pairs("en", "fr"), "en", "de", file)
    for text, tgt, file in [("de", "de", "it/a.tsv"), ("bs", "bs", "hr/a"), ("fur", "fur", "it/a")]:
        sound = pairs("en", text) * 20
        assert list(refuse_third_language(sound, "en", tgt, file)) == sound


@pytest.mark.parametrize("header", ["en\tde\n", ""])
def test_one_swapped_file_among_many_is_named(tmp_path, header):
    for number in range(5):
        rows = pairs("de", "en") if number == 3 else pairs("en", "de") * 50
        text = header + "".join(f"{pair.src}\t{pair.tgt}\n" for pair in rows)
        (tmp_path / f"{number}.tsv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=r"3\.tsv: its languages are swapped"):
        list(read_corpus([tmp_path], "en", "de"))
