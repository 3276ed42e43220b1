from domainmt.formats.job import Unit
from domainmt.formats.updating import work_to_carry


def test_a_repeated_text_whose_row_cannot_be_told_is_carried_to_none():
    existing = [
        Unit("Open", "Öffnen", True, context={"note": "button"}),
        Unit("Open", "Offen", True, context={"note": "status"}),
    ]
    wanted = [Unit("Open", "", False, context={"note": "the ticket's status"})]
    assert work_to_carry(existing, wanted, None, "de.csv") == ({}, True)
