import pytest

from domainmt.text.markup import find_markup
from domainmt.text.masking import Masker
from domainmt.text.sentences import halve, join_sentences, rewrap, split_sentences

THAI = "วันนี้อากาศดีมากและเราจะไปเดินเล่นที่สวนสาธารณะด้วยกัน"


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "It works.| Does it?| “Yes!”| (It does.)| 5 more."),
        ("en-GB", "Mr. J. Smith paid 3.50 for No. 5, e.g. Tea.| He said no.| She left."),
        ("en", "1. Open the misc. files.| Don't.| Go."),
        ("en", "thanks!| can you help?| it broke.| it is new"),
        ("en", '"Why?" he asked... and left.'),
        ("en", "<b>Saved.</b>| <i>Go on.</i><br>|%s is next."),
        ("en", 'See <a title="One. Two">this</a>.| Then http://a.org/b.C?D.'),
        ("en", "-q|     say less|   (or  nothing)"),
        ("en", "Name|\tValue|\napples|\r\npears"),
        ("en", "This line was wrapped by an editor\nin mid-sentence.|\nthe end"),
        ("de", "Am 3. Mai kam z. B. Nr. 7 bzw. Anna.| Es war 2020.| Gut."),
        ("zh", "你好。|他说：“好！”|真的吗？"),
        ("ja", "「はい。」と言った。|次です。"),
        ("th", f"{THAI}| ขอบคุณ ครับ"),
        ("hi", "यह घर है।| वह बड़ा है।"),
    ],
)
def test_split_sentences(language, marked):
    text = f"  {marked.replace('|', '')}\n"
    parts = split_sentences(text, language, find_markup(text))
    assert parts[1::2] == [sentence.strip() for sentence in marked.split("|")]
    assert "".join(parts) == text


@pytest.mark.parametrize(
    ("sentence", "halves"),
    [
        ("one two; three four five six", ["one two;", "three four five six"]),
        ("one two three, four five", ["one two three,", "four five"]),
        ('go <a href="x y">on', ["go", '<a href="x y">on']),
        ("一二三四", ["一二", "三四"]),
    ],
)
def test_halve_takes_the_best_place(sentence, halves):
    assert halve(sentence, find_markup(sentence))[1::2] == halves


def test_halve_never_cuts_markup():
    assert halve("{a b}", find_markup("{a b}")) is None


@pytest.mark.parametrize(
    ("sentences", "space", "language", "joined"),
    [
        (["Hello.", "Go."], "", "en", "Hello. Go."),
        (["你好。", "走。"], " ", "zh-CN", "你好。走。"),
        (["はい。", "次。"], "\n", "ja", "はい。\n次。"),
        (["สวัสดี", "ไป"], "", "th", "สวัสดี ไป"),
        (["Gut.<br>", "Los."], "", "de", "Gut.<br>Los."),
    ],
)
def test_join_spaces_sentences_for_the_target(sentences, space, language, joined):
    assert join_sentences(sentences, ["", space, ""], language) == joined


def test_rewrap():
    assert rewrap("aa bb\n  cc dd", [], "eee fff ggg hhh") == "eee fff\n  ggg hhh"
    assert rewrap("aa bb\ncc dd", [], "一二三四") == "一二\n三四"
    assert rewrap("aa bb\ncc dd", [], "word") is None


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Apples | Pears", ["Apples", "Pears"]),
        ("one apple|many apples", ["one apple", "many apples"]),
        ("{0} None|{1} One|]1,Inf[ Many|[20,*] Lots", ["None", "One", "Many", "Lots"]),
        ("Use the | sign", ["Use the | sign"]),
        ("Answer (yes|no)", ["Answer (yes|no)"]),
    ],
)
def test_plural_forms_and_titles_are_cut_at_their_bars(text, sentences):
    parts = split_sentences(text, "en", Masker(lambda _: True).protected(text))
    assert (parts[1::2], "".join(parts)) == (sentences, text)
