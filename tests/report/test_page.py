"""The page in a browser, made from text that tries to be markup."""

from itertools import pairwise

import pytest

from domainmt.text.pair import Pair
from tests.browser import open_tab
from tests.report import runs

MARKUP = (
    "</script><script>alert(1)</script>",
    "\"'><img/src=missing.png/onerror=alert(2)>",
    "</text></svg><!--<marquee>{{7*7}}&amp;",
)
ARABIC, CHINESE = "مرحبا بكم في العيادة الجديدة اليوم", "医生给病人开了新的药片"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    pairs = [
        pair._replace(src=f"{pair.src} {pair.label}", tgt=f"{pair.tgt} {pair.label}")
        for pair in runs.corpus(MARKUP)
    ]
    pairs += [
        Pair(f"{text} {n}", text, None, MARKUP[0]) for text in (ARABIC, CHINESE) for n in "abcd"
    ]
    pairs.append(Pair(MARKUP[0], "", None, MARKUP[0]))
    pairs.append(Pair(f"{MARKUP[1]} " * 20, "short", None, MARKUP[0]))
    name = "<img src=missing.png onerror=alert(3)>.parquet"
    params = runs.finish_run(root, pairs, layers=True, file=name)
    router = root / "artifacts/clusters/routed-sentence/router/router.json"
    keyword = "<marquee>doctor</marquee>"
    router.write_text(router.read_text("utf-8").replace("doctor", keyword), "utf-8")
    return runs.write_report(root, params)


@pytest.fixture(scope="module")
def browser():
    # The page's own policy would hide a fault in its escaping.
    with open_tab(bypass_csp=True) as tab:
        yield tab


@pytest.fixture
def page(browser, file):
    browser.errors.clear()
    browser.requests.clear()
    browser.page.set_viewport_size({"width": 1200, "height": 900})
    browser.page.goto(file.as_uri())
    yield browser.page
    assert browser.errors == []
    assert browser.requests == [file.as_uri()]


def visible_points(page):
    return page.locator("#map-points use:not(.faded)")


def test_corpus_text_stays_text(page):
    page.select_option("#map-colouring", "known label")

    assert page.locator("img, marquee").count() == 0
    assert page.locator("script").count() == 2
    for section in ("#scores", "#clusters", "#map-legend", "#layers"):
        assert all(text in page.text_content(section) for text in MARKUP), section
    assert any(text in page.text_content("#changes") for text in MARKUP)
    assert "<marquee>doctor</marquee>" in page.text_content("#clusters")
    assert MARKUP[1] in page.text_content("#cleaning") and "alert(3)" in page.text_content(
        "#cleaning"
    )


def test_pointing_at_a_dot_shows_its_sentence_and_its_groups(page):
    page.fill("#map-search", "VOUCHER")
    assert 0 < visible_points(page).count() < page.locator("#map-points use").count() / 2

    visible_points(page).first.hover(force=True)
    assert "voucher" in page.inner_text("#map-text") and MARKUP[1] in page.inner_text("#map-text")
    assert f"known label: {MARKUP[1]}" in page.inner_text("#map-groups")


def test_the_legend_shows_one_group_alone_and_the_keys_step_through_it(page):
    everything = visible_points(page).count()
    page.select_option("#map-colouring", "known label")
    button = page.locator("#map-legend button", has_text="marquee")
    button.click()
    read = set()
    for _ in range(4):
        page.press("#map-plane", "ArrowRight")
        read.add(page.inner_text("#map-text"))

    assert len(read) == 4 and all(text.endswith(MARKUP[2]) for text in read)
    assert page.inner_text("#map-count") == f"{visible_points(page).count()} of {everything}"
    button.click()
    assert visible_points(page).count() == everything


@pytest.mark.parametrize(("text", "direction"), [(ARABIC, "rtl"), (CHINESE, "ltr")])
def test_a_sentence_runs_in_its_own_direction(page, text, direction):
    page.fill("#map-search", text[:4])
    page.press("#map-plane", "ArrowLeft")

    assert page.inner_text("#map-text").startswith(text)
    assert page.locator("#map-text").evaluate("p => getComputedStyle(p).direction") == direction


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_long_descriptions_of_systems_leave_the_gain_axis_readable(page):
    page.locator(".systems th small").first.evaluate("note => note.textContent = 'ab '.repeat(60)")
    boxes = [tick.bounding_box() for tick in page.locator(".systems thead .gain text").all()]

    assert len(boxes) >= 3
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))


def test_the_page_s_policy_lets_its_own_script_run(browser, file):
    page = browser.page.context.browser.new_page()
    page.goto(file.as_uri())

    assert page.locator("#map-legend button").count() == 3
