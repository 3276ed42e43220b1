# ruff: noqa: E501  (one case a line)
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domainmt.text.checks import failed_checks
from domainmt.text.checks.coverage import is_fuller
from domainmt.text.checks.quantities import with_local_thousands
from domainmt.text.segment import FLAGS

# The languages, a source, a right translation, and a change to it that earns the flag.
CHANGES = {
    "number": [
        ("en de", "It has 1,686 rooms.", "Es hat 1.686 Zimmer.", "1.686", "686"),
        ("en de", "The limit is 1,024 MB.", "Die Grenze ist 1 024 MB.", "1 024", "1,024"),
        ("en de", "Take 50 mg a day.", "Nimm 50 mg am Tag.", "50", "5"),
        ("en de", "Take 2.5 mg a day.", "Nimm 2,5 mg am Tag.", "2,5", "5,2"),
        ("en de", "It costs $1,250.50.", "Es kostet 1.250,50 Dollar.", ",50", ""),
        ("en de", "It costs $13.21 now.", "Es kostet jetzt $13.21.", ".21", ".45"),
        ("en de", "See diseases E00-E07.", "Siehe Krankheiten E00-E07.", "E00", "E"),
        ("en de", "It lost 3 billion euros.", "Es verlor 3 Milliarden Euro.", "Milliarden", "Billionen"),
        ("en de", "It lost €1.5m last year.", "Es verlor 1.500.000 €.", "500.000", "500"),
        ("en de", "We have 3 open tasks.", "Wir haben drei offene Aufgaben.", "drei", "vier"),
        ("en de", "We have three open tasks.", "Wir haben drei offene Aufgaben.", "drei", "vier"),
        ("en de", "It starts at 7:30 pm.", "Es beginnt um 19.30 Uhr.", "19.30", "17.30"),
        ("en de", "Sent on 3/4/2021.", "Gesendet am 4. März 2021.", "März", "Mai"),
        ("en de", "Built in the 1990s.", "Gebaut in den 90ern.", "90", "80"),
        ("en de", "Store it at -5 °C.", "Bei -5 °C lagern.", "-5", "5"),
        ("en de", "Install version 1.2.3.", "Installiere Version 1.2.3.", "2.3", "3.2"),
        ("en de", "Up 50 per cent in 58 shops.", "Plus 50 Prozent in 58 Läden.", "50", "58"),
        ("de en", "Es wiegt 1,250 kg.", "It weighs 1.25 kg.", "1.25", "1,250"),
        ("en fr", "We sold 12,500 tickets.", "On a vendu 12\u202f500 billets.", "\u202f", ","),
        ("en fr", "He is 80 years old.", "Il a quatre-vingts ans.", "quatre-vingts", "vingt"),
        ("en ro", "It has 20 million users.", "Are 20 de milioane de clienți.", "milioane", "mii"),
        ("en ja", "It has 30,000 users.", "利用者は3万人です。", "万", "億"),
        ("en ar", "Wait for 250 seconds.", "انتظر ٢٥٠ ثانية.", "٢٥٠", "٢٥"),
    ],
    "unit": [
        ("en de", "Stay 6 feet away.", "Halte 6 Fuß Abstand.", "Fuß", "Metern"),
        ("en de", "Stay 6 feet away.", "Halte 6 Fuß Abstand.", " Fuß", ""),
        ("en de", "He is six feet tall.", "Er ist sechs Fuß groß.", "Fuß", "Meter"),
        ("en de", "Take 5 mg a day.", "Nimm 5 Milligramm am Tag.", "Milligramm", "ml"),
        ("en de", "Give 5 mg/kg a day.", "Gib 5 mg/kg am Tag.", "kg", "ml"),
        ("en de", "It costs £380 a year.", "Es kostet 380 Pfund im Jahr.", "Pfund", "€"),
        ("en de", "It is 100 yards long.", "Es ist hundert Yards lang.", "Yards", "Meter"),
        ("en de", "It rose by 4 percent.", "Es stieg um 4 Prozent.", "Prozent", "Franken"),
        ("en de", "Wait for 10 minutes.", "Warte 10 Minuten lang.", "Minuten", "Stunden"),
        ("en de", "It starts at 7 am.", "Es beginnt um 7 Uhr.", "7 Uhr", "19 Uhr"),
        ("en fr", "The limit is 5 MB.", "La limite est de 5 Mo.", "Mo", "ko"),
        ("en fr", "The limit is 5 MB.", "La limite est de 5 Mo.", "Mo", "Go"),
        ("en ro", "Walk for 30 miles.", "Mergi 30 de mile.", "mile", "kilometri"),
        ("en ru", "Walk for 30 miles.", "Пройдите 30 миль.", "миль", "километров"),
    ],
    "negation": [
        ("en de", "Do not open the door.", "Öffnen Sie die Tür nicht.", " nicht", ""),
        ("en de", "The file is available.", "Die Datei ist verfügbar.", "ist", "ist nicht"),
        ("en de", "It isn't valid here.", "Es ist hier ungültig.", "ungültig", "gültig"),
        ("en de", "It is not only cheap.", "Es ist nicht nur billig.", "nicht ", ""),
        ("en de", "Only the cause of the accident was unclear.", "Nur die Ursache des Unfalls war unklar.", "unklar", "klar"),
        ("en de", "Leave without saving", "Ohne Speichern verlassen", "Ohne", "Mit"),
        ("en de", "Don't eat and don't drink.", "Iss nicht und trink nicht.", "k nicht", "k"),
        ("en de", "Unsubscribe now", "Jetzt abbestellen", "abbestellen", "abonnieren"),
        ("en de", "Unsubscribe now", "Nicht mehr abonnieren", "Nicht mehr", "Jetzt"),
        ("en de", "Deselect all items", "Alle Elemente abwählen", "abwählen", "auswählen"),
        ("en de", "Disable the plugin", "Das Plugin deaktivieren", "deakt", "akt"),
        ("en de", "Enable the plugin", "Das Plugin aktivieren", "akt", "deakt"),
        ("en de", "Unmute the call", "Stummschaltung aufheben", "Stummschaltung aufheben", "Anruf stummschalten"),
        ("en de", "Unlink the account", "Verknüpfung lösen", "Verknüpfung lösen", "Das Konto verknüpfen"),
        ("en de", "Hide the toolbar", "Symbolleiste ausblenden", "ausblenden", "anzeigen"),
        ("de en", "Das Plugin deaktivieren", "Disable the plugin", "Disable", "Enable"),
        ("en fr", "Do not open the door.", "N'ouvrez pas la porte.", "N'ouvrez pas", "Ouvrez"),
        ("en fr", "Unlock the screen", "Déverrouiller l'écran", "Déverr", "Verr"),
        ("en ro", "Do not open the door.", "Nu deschideţi uşa.", "Nu d", "D"),
        ("en ro", "Disable the module", "Dezactivează modulul", "Dezact", "Act"),
        ("es en", "No sé nada de eso.", "I know nothing of that.", "nothing", "all"),
    ],
    "omission": [
        ("en de", "We thank you very much. Please call us again today or tomorrow.", "Wir bedanken uns ganz herzlich bei Ihnen. Bitte rufen Sie heute oder morgen wieder an.", " Bitte rufen Sie heute oder morgen wieder an.", ""),
        (
            "en de",
            "Close the lid, wait until the light goes off, and take out the cup.",
            "Schließen Sie den Deckel, warten Sie, bis das Licht ausgeht, und nehmen Sie die Tasse.",
            ", warten Sie, bis das Licht ausgeht, und nehmen Sie die Tasse",
            "",
        ),
        (
            "en zh",
            "Close the lid, wait until the light goes off, and take out the cup.",
            "关上盖子，等待指示灯熄灭，然后取出杯子。",
            "，等待指示灯熄灭，然后取出杯子",
            "",
        ),
    ],
    "invention": [
        ("en de", "Street", "Straße", "Straße", "Straße in der Stadt"),
        ("en de", "Home", "Start", "Start", "Start Start"),
        ("en de", "Close the lid first.", "Erst den Deckel schließen.", ".", ", wie es die Kommission heute vorschlägt."),
    ],
    "untranslated": [
        ("en de", "Then reject the order.", "Dann lehne den Auftrag ab.", "lehne den Auftrag ab", "reject the order"),
        ("en de", 'He said: "It is getting worse by the week."', 'Er sagte: "Es wird jede Woche schlimmer."', "Es wird jede Woche schlimmer", "It is getting worse by the week"),
        ("en de", "Exit", "Beenden", "Beenden", "Exit"),
        ("en de", "Parents", "Eltern", "Eltern", "Parents"),
        ("en de", "Visibility", "Sichtbarkeit", "Sichtbarkeit", "Visibility"),
        ("en de", "The total will be 4 euros.", "Die Summe beträgt 4 Euro.", "beträgt", "will be"),
        ("en de", "Save As", "Speichern unter", "unter", "As"),
        ("en de", "Maintenance dose", "Erhaltungsdosis", "Erhaltungsdosis", "Maintenance dose"),
        ("en fi", "Open the next page.", "Avaa seuraava sivu.", "seuraava sivu", "the next page"),
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("flag", "languages", "source", "right", "old", "new"),
    [(flag, *case) for flag, cases in CHANGES.items() for case in cases],
)
def test_a_right_translation_passes_and_a_changed_one_fails(
    flag, languages, source, right, old, new
):
    assert failed_checks(source, right, *languages.split()) == ()
    assert flag in failed_checks(source, right.replace(old, new), *languages.split())


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [
        ("en de", "Status", "Status"),
        ("en de", "She lives at No 10 now.", "Sie wohnt jetzt in Nummer 10."),
        ("en de", "I read The Lord of the Rings.", "Ich las The Lord of the Rings."),
        ("en de", "Delete [1] of [2] files", "[2] Dateien: [1] löschen"),
        ("en de", "It is no doubt cheap.", "Es ist sicher billig."),
        ("en de", "It was in 1510 and 1511.", "Es war 1510/11."),
        ("en de", "Shows start at 7, 8 and 10 pm.", "Es beginnt um 19, 20 und 22 Uhr."),
        ("en de", "Two hundred people came.", "Es kamen 200 Leute."),
        ("en de", "Cut CO2 emissions", "Kohlendioxid einsparen"),
        ("en de", "Choose 2 - 5 players.", "Wähle 2 -5 Spieler."),
        ("en de-CH", "It costs 1,250.50.", "Es kostet 1’250.50."),
        ("en en", "Open the next page.", "Open the next page."),
        ("es pt", "Por favor, abre a porta.", "Por favor, abra a porta."),
        # Languages without a word list, and one without locale data.
        ("en fi", "Do not unlock the 2 doors.", "Älä avaa kahta ovea."),
        ("en tr", "I cannot disable it.", "Onu kapatamıyorum."),
        ("ja en", "ファイルを削除できません。", "The file cannot be deleted."),
        ("en xx", "Never wait 3 hours.", "Zolo tem kavi rumo."),
    ],
)
def test_no_false_alarm(languages, source, translation):
    assert failed_checks(source, translation, *languages.split()) == ()


@pytest.mark.parametrize(
    ("languages", "source", "translation", "expected"),
    [
        ("en de", "1,024 MB", "1,024 MB", "1.024 MB"),
        ("en de", "$1,250.50", "1 250,50 $", "1.250,50 $"),
        ("en fr", "1,024 or 2.5", "1,024 ou 2.5", "1\u00a0024 ou 2.5"),
        ("de en", "1.024 auf 10.100.200.250", "1.024 at 10.100.200.250", "1,024 at 10.100.200.250"),
        ("en de", "1.024 kg", "1,024 kg", "1,024 kg"),
        ("en xx", "1,024 MB", "1,024 MB", "1,024 MB"),
    ],
)
def test_thousands_get_the_targets_separators(languages, source, translation, expected):
    assert with_local_thousands(source, translation, *languages.split()) == expected


def test_a_longer_translation_is_fuller_only_with_words_of_the_source():
    source, short = "Close the door and wait until the light is green.", "Schließen Sie die Tür"
    assert is_fuller(source, f"{short} und warten Sie, bis das Licht grün ist", short, "en", "de")
    assert not is_fuller(source, f"{short} im neuen großen Haus Ihrer Eltern", short, "en", "de")


texts = st.lists(
    st.sampled_from([*"0179٣.,:-/ '%$İß万", "9" * 40, " pm", " million", " m", "not ", "[1]"])
).map("".join)


@settings(max_examples=200)
@given(texts, texts, st.sampled_from(["en", "de", "ja", "xx", ""]))
def test_any_text_can_be_checked_and_keeps_its_own_numbers(source, translation, language):
    assert set(failed_checks(source, translation, "en", language)) <= FLAGS.keys()
    assert failed_checks(source, source, language, language) == ()
