from dataclasses import replace

import pytest

from domainmt.domains.router import Cluster
from domainmt.engines.decoder import TextDecoder
from domainmt.memory.corrections import CorrectionLog
from domainmt.text.segment import FLAGS, Match
from domainmt.translation.translator import Translator
from tests.browser import open_tab
from tests.ensembles import SAYINGS
from tests.servers import Shouting, deployment_of, running
from tests.tiny import KNOWN

TOKEN = "0123456789abcdef"
MARKUP = '<img src="x" onerror="alert(1)">'
NAMES = ("doctor, dose", f"order, {MARKUP}", "tree, river")


@pytest.fixture(scope="module")
def named(ensemble):
    copy = replace(ensemble)
    clusters = tuple(Cluster(4, name, name.split(", ")) for name in NAMES)
    vars(copy)["router"] = replace(ensemble.router, clusters=clusters)
    return Translator(copy)


@pytest.fixture(scope="module")
def browser():
    with open_tab() as tab:
        yield tab


@pytest.fixture
def tab(browser):
    browser.errors.clear()
    browser.requests.clear()
    return browser


def translate(page, text):
    page.fill("#text", text)
    page.click("#send")
    page.wait_for_selector("#status:has-text('segment')")
    return shown(page)


def shown(page):
    """Each row's source and translation, and who translated it."""
    rows = page.locator("tbody tr").all()
    return [row.locator(".text, .chip").all_inner_texts() for row in rows]


def test_the_page_shows_translations_and_their_routing_as_text(tab, named):
    clinic, shop, woods = KNOWN[0].src, KNOWN[4].src, KNOWN[8]
    with running(named, segments=5) as server:
        page = tab.page
        page.goto(server.url)
        rows = translate(page, f"{clinic}\n{shop}\n\n{woods.src}\n{MARKUP}\n")

        assert [row[:3] for row in rows[:3]] == [
            [clinic, SAYINGS[0], NAMES[0]],
            [shop, SAYINGS[1], NAMES[1]],
            [woods.src, woods.tgt, "shared model"],
        ]
        assert page.locator("tbody .why").first.inner_text().endswith("% sure")
        assert page.locator("#language, .link").filter(visible=True).count() == 0
        page.click("tbody .why summary")
        assert f"nearest to '{NAMES[0]}'" in page.locator("tbody .why").first.inner_text()
        assert rows[3][:2] == [MARKUP, MARKUP]
        assert page.locator("#domains .chip").all_inner_texts() == list(NAMES)
        assert page.locator("img").count() == 0

        page.select_option("#level", "document")
        rows = translate(page, f"{clinic}\n{clinic}\n{clinic}\n{shop}\n \n{shop}")
        assert [row[2] for row in rows] == [NAMES[0]] * 4 + [NAMES[1]]
        assert tab.errors == []
        assert all(address.startswith(server.url) for address in tab.requests)

        page.fill("#text", "1\n" * 6)
        page.press("#text", "Control+Enter")
        page.wait_for_selector("#status.failed:has-text('the limit is 5')")


def test_the_page_asks_for_the_token(tab, named):
    with running(named, TOKEN) as server:
        page = tab.page
        page.goto(server.url)
        page.fill("#token", "wrong")
        page.click("#login button")
        page.wait_for_selector('#status:has-text("not the server")')
        page.fill("#token", TOKEN)
        page.click("#login button")
        page.wait_for_selector("#about:has-text('en → de')")
        assert translate(page, KNOWN[0].src)[0][1] == SAYINGS[0]


def test_the_docs_work_and_load_nothing_from_elsewhere(tab, named):
    with running(named) as server:
        page = tab.page
        page.goto(f"{server.url}/docs")
        page.click("[data-path='/translate']")
        page.click("text=Try it out")
        with page.expect_response("**/translate") as response:
            page.click("button.execute")

        assert response.value.status == 200
        assert tab.errors == []
        assert all(address.startswith((server.url, "data:")) for address in tab.requests)


def test_the_page_shows_flags_and_stored_pairs_as_text(tab, named, monkeypatch):
    monkeypatch.setattr(TextDecoder, "matches", lambda *_: [Match(MARKUP, "b", 0.8, "old.po")])
    with running(named) as server:
        page = tab.page
        page.goto(server.url)
        translate(page, f"{KNOWN[4].src[:-1]} 77777.")
        page.click(".matches summary")

        assert FLAGS["number"] in page.locator(".flag").all_inner_texts()
        assert page.locator(".matches span").all_inner_texts() == [MARKUP, "b", "80% · old.po"]
        assert page.locator("img").count() == 0


def test_a_translation_is_corrected_and_the_correction_forgotten(tab, ensemble, tmp_path):
    log = CorrectionLog.of_file(tmp_path / "corrections.jsonl", "en", "de")
    translator = Translator(ensemble, corrections=log.current)
    deployment = deployment_of(translator, corrections=log)
    clinic, shop = KNOWN[0].src, KNOWN[4].src
    with running(deployment, learns=True) as server:
        page = tab.page
        page.goto(server.url)
        before = translate(page, f"{clinic}\n{shop}")
        first, second = page.locator("tbody tr").all()
        for row, text in ((second, "half done"), (first, " ")):
            row.get_by_role("button", name="Edit").click()
            row.get_by_label("Correction").fill(text)
        page.keyboard.press("Control+Enter")
        page.wait_for_selector("#status.failed:has-text('it is empty')")
        first.get_by_label("Correction").fill(MARKUP)
        first.get_by_role("button", name="Save").click()
        page.wait_for_selector("#status:has-text('Learned')")

        assert shown(page)[0] == [clinic, MARKUP, "memory"]
        assert second.get_by_label("Correction").input_value() == "half done"
        assert log.version in page.inner_text("#about")
        assert page.locator("img").count() == 0

        second.get_by_role("button", name="Cancel").click()
        first.get_by_text("Stored pairs").click()
        first.get_by_role("button", name="Forget this pair").click()
        page.wait_for_selector("#status:has-text('Forgotten')")
        assert shown(page) == before


def test_the_page_offers_each_language_and_shows_quality(tab):
    german, french = Shouting("de"), Shouting("fr")
    with running([german.deployed("3"), french.deployed("7")]) as server:
        page = tab.page
        page.goto(server.url)
        page.select_option("#tgt", "fr")
        page.wait_for_selector("#about:has-text('en → fr · version 7')")

        assert translate(page, "hello") == [["hello", "HELLO"]]
        assert (len(german.calls), len(french.calls)) == (0, 1)
        assert page.inner_text("tbody .quality") == "50%"
        assert tab.errors == []
