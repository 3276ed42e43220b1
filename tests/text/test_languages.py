import sys

import pytest

from domainmt.text.languages import (
    best_match,
    is_unspaced,
    language_of,
    language_tag,
    missing_language,
)


@pytest.mark.parametrize(
    "name", ["en", "en-US", "EN_us", "eng", "eng_Latn", "English", "English (UK)"]
)
def test_spellings_of_english(name):
    assert language_of(name) == "en"


@pytest.mark.parametrize("name", ["ger", "deu", "Deutsch", "German (Austria)", "de_DE.UTF-8"])
def test_spellings_of_german(name):
    assert language_of(name) == "de"


@pytest.mark.parametrize("name", ["doc", "src", "tgt", "key", "txt", "dev", "source", "", "42"])
def test_column_names_are_not_languages(name):
    assert language_of(name) is None


@pytest.mark.parametrize(
    ("wanted", "available", "expected"),
    [
        ("pt-BR", ["pt-PT", "pt_br"], "pt_br"),
        ("pt-PT", ["pt", "Portuguese (Portugal)"], "Portuguese (Portugal)"),
        ("de-AT", ["de-CH", "de"], "de"),
        ("de", ["en", "de-CH"], "de-CH"),
        ("zh-Hans", ["zh-TW", "zh-CN"], "zh-CN"),
        ("zh-Hans", ["zh-Hant"], None),
        ("zh", ["zh-Hant"], "zh-Hant"),
        ("en", ["en-GB", "en-US"], "en-US"),
        ("en-GB", ["en", "en-GB"], "en-GB"),
        ("no", ["nb-NO"], "nb-NO"),
        ("mgh", ["en", "MGH"], "MGH"),
        ("fr", ["en", "de"], None),
    ],
)
def test_best_match(wanted, available, expected):
    assert best_match(wanted, available) == expected


def test_unspaced_languages():
    assert list(filter(is_unspaced, ["zh-TW", "jpn", "th", "ko", "en"])) == ["zh-TW", "jpn", "th"]


def test_missing_language_lists_those_found():
    assert "'fr' (languages found: de, en)" in str(missing_language("fr", ["en", "de"], "a.tmx"))


def test_plain_codes_are_read_without_langcodes(monkeypatch):
    monkeypatch.setitem(sys.modules, "langcodes", None)
    assert [language_of(name) for name in ("ZH_mo", "nb-SJ", "Klingon")] == ["zh", "no", None]


TAGS = {
    "de": "de", "German": "de", "Deutsch": "de", "deu": "de", " EN_us ": "en-US", "pt_BR": "pt-BR",
    "Portuguese (Brazil)": "pt-BR", "zh_Hans": "zh-Hans", "Traditional Chinese": "zh-Hant",
    "zh_hant_hk": "zh-Hant-HK", "sr@latin": "sr-Latn", "sr_RS.UTF-8@latin": "sr-Latn-RS",
    "Serbian (Latin)": "sr-Latn", "uz@cyrillic": "uz-Cyrl", "ca@valencia": "ca-valencia",
    "de_DE@euro": "de-DE", "es_419": "es-419", "nb_NO": "nb-NO", "ACE_latn": "ace-Latn",
    "x_klingon": "x-klingon",
}  # fmt: skip


@pytest.mark.parametrize(("name", "tag"), TAGS.items())
def test_any_spelling_has_its_bcp_47_tag(name, tag):
    assert language_tag(name) == tag
