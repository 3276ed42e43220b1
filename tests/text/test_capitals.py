# ruff: noqa: E501  (one case a line)
import pytest

from domainmt.text.capitals import normal_case


@pytest.mark.parametrize(
    ("source", "shown", "hypothesis", "restored"),
    [
        ("YOUR ORDER [1] IS LATE", "Your order [1] is late", "Ihre Nr. [1] ist spät", "IHRE NR. [1] IST SPÄT"),
        ("I DON'T SEE THE USB PDF", "I don't see the USB PDF", "Kein USB-PDF", "KEIN USB-PDF"),
        ("TAKE 5 mg DAILY", "Take 5 mg daily", "Nimm 5 mg täglich", "NIMM 5 mg TÄGLICH"),
        ("YES", "Yes", "Ja", "JA"),
        (
            "Please DO NOT OPEN the door of room [1].",
            "Please [2] do not open [3] the door of room [1].",
            "Bitte die Tür von [1] [2] nicht öffnen [3].",
            "Bitte die Tür von [1] NICHT ÖFFNEN.",
        ),
        (
            "Please DO NOT OPEN the door today.",
            "Please [1] do not open [2] the door today.",
            "Bitte [2] heute nicht öffnen.",
            "Bitte heute nicht öffnen.",
        ),
    ],
)  # fmt: skip
def test_capitals_are_translated_in_normal_case(source, shown, hypothesis, restored):
    normal = normal_case(source, "en")
    assert (normal.text, normal.restore(hypothesis, "de")) == (shown, restored)


@pytest.mark.parametrize(
    "text",
    [
        "PDF",
        "NASA",
        "FAQ [1]",
        "AWS",
        "A4",
        "I",
        "Ask the WHO.",
        "Fly to UNESCO NYC today.",
        "Use MECARD",
    ],
)
def test_acronyms_stay(text):
    normal = normal_case(text, "en")
    assert (normal.text, normal.restore("Text", "de")) == (text, "Text")


def test_turkish_has_two_is():
    assert normal_case("KAPIYI İTİN", "tr").text == "Kapıyı itin"
    assert normal_case("PUSH THE DOOR", "en").restore("Kapıyı itin", "tr") == "KAPIYI İTİN"
