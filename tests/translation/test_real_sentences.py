# ruff: noqa: E501  (one case a line)
"""Sentences that small models get wrong, through t5-small and the default engine."""

import json
import re
from pathlib import Path

import pytest

from domainmt.memory.store import Store
from domainmt.models.backbone import Backbone
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

pytestmark = pytest.mark.slow

CASES = [
    json.loads(line)
    for name in ("sentences.jsonl", "more_sentences.jsonl")
    for line in (Path(__file__).parent / "cases" / name).read_text("utf-8").splitlines()
]
# The model picks a wrong word, or copies one into a compound, and no check sees that.
UNSEEN = ("KEEP OUT OF REACH OF CHILDREN", "SOLD OUT", "Cart", "Façade repairs start on Monday.")
# A stored pair, a source that differs from its source in one thing, and how that must come out.
NEAR_MISSES = [
    ("Take 5 mg every morning.", "Nehmen Sie jeden Morgen 5 mg ein.", "Take 50 mg every morning.", r"\b50 mg"),
    ("Inject 10 ml under the skin.", "Spritzen Sie 10 ml unter die Haut.", "Inject 10 mg under the skin.", "10 mg"),
    ("The link expires in 3 days.", "Der Link verfällt in 3 Tagen.", "The link expires in 3 hours.", "(3|drei) Stunden"),
    ("A ticket costs 20 euros.", "Eine Karte kostet 20 Euro.", "A ticket costs 20 dollars.", r"Dollar|\$"),
    ("We found two errors in the file.", "Wir fanden zwei Fehler in der Datei.", "We found six errors in the file.", "sechs|6"),
    ("Enable the waiting list", "Warteliste aktivieren", "Disable the waiting list", "(?i)deaktivier"),
    ("Unlock the selected layer", "Gewählte Ebene entsperren", "Lock the selected layer", "(?i)^(?!.*entsperr)"),
    ("Show the side panel", "Seitenleiste anzeigen", "Hide the side panel", "(?i)^(?!.*zeig)"),
    ("The order can be refunded.", "Die Bestellung kann erstattet werden.", "The order cannot be refunded.", "nicht"),
    ("Do not shake the bottle.", "Die Flasche nicht schütteln.", "Shake the bottle.", "^(?!.*nicht)"),
    ("Take it before a meal.", "Vor einer Mahlzeit einnehmen.", "Take it after a meal.", r"(?i)\bnach\b"),
    ("Maximum number of guests", "Maximale Anzahl der Gäste", "Minimum number of guests", "(?i)min"),
    ("Delete the selected invoice", "Gewählte Rechnung löschen", "Delete the selected folder", "^(?!.*Rechnung).*Ordner"),
    ("Apply the cream to the left eye twice a day.", "Tragen Sie die Creme zweimal täglich auf das linke Auge auf.", "Apply the cream to the left ear twice a day.", "^(?!.*Auge).*Ohr"),
    ("Malignant neoplasm of the kidney, unspecified", "Bösartige Neubildung der Niere, nicht näher bezeichnet", "Malignant neoplasm of the liver, unspecified", "^(?!.*Niere).*Leber"),
    ("The meeting is on Monday in the library.", "Das Treffen ist am Montag in der Bibliothek.", "The meeting is on Friday in the library.", "^(?!.*Montag).*Freitag"),
    ("Please send the form to Anna Weber by noon.", "Bitte senden Sie das Formular bis Mittag an Anna Weber.", "Please send the form to Peter Klein by noon.", "Peter Klein"),
    ("You have no permission to edit this event.", "Sie haben keine Berechtigung, diese Veranstaltung zu bearbeiten.", "You have no permission to delete this event.", "löschen"),
    ("Save the report and send it to all members.", "Bericht speichern und an alle Mitglieder senden.", "Save the report.", "^(?!.*Mitglied)"),
]  # fmt: skip


@pytest.fixture(scope="module")
def t5_small():
    return Ensemble.of(Backbone("google-t5/t5-small", "en", "de"))


def translate(translator, sources):
    return dict(zip(sources, translator.translate(map(Segment, sources)), strict=True))


@pytest.fixture(scope="module")
def plain(t5_small):
    return translate(Translator(t5_small), [case["source"] for case in CASES])


@pytest.fixture(scope="module")
def steered(t5_small):
    memory = Store.anew(Pair(src, tgt) for src, tgt, *_ in NEAR_MISSES)
    return translate(Translator(t5_small, memory=memory), [case[2] for case in NEAR_MISSES])


def is_right(case, text):
    if mark := case.get("mark"):
        if text.replace(mark * 2, "").count(mark) != 1:
            return False
        text = text.replace(mark, "")
    return (
        all(kept in text for kept in case.get("keeps", []))
        and re.search(case.get("matches", ""), text)
        and not re.search(case.get("never", "(?!)"), text)
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["source"][:40])
def test_a_translation_is_right_or_flagged(case, plain, request):
    if case["source"] in UNSEEN:
        request.applymarker(pytest.mark.xfail(reason="a wrong word", strict=True))
    translation = plain[case["source"]]
    excused = translation.flags and case["kind"] not in ("placeholder", "accelerator")
    assert is_right(case, translation.text) or excused, translation.text


@pytest.mark.parametrize(("stored", "_", "source", "right"), NEAR_MISSES)
def test_a_near_miss_does_not_pass_for_the_source(stored, _, source, right, steered):
    translation = steered[source]
    assert not translation.from_memory
    assert re.search(right, translation.text), translation.text


def test_the_near_misses_did_steer(steered):
    used = [
        stored in [m.src for m in steered[source].matches] for stored, _, source, _ in NEAR_MISSES
    ]
    assert sum(used) > len(NEAR_MISSES) / 2
