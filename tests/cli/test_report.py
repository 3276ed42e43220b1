import pytest

from domainmt.pipeline import paths


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The addresses given to the browser, from a sub-folder of a project."""
    addresses = []
    for name in (paths.PIPELINE, paths.PARAMS):
        (tmp_path / name).touch()
    (tmp_path / paths.REPORT).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / paths.ARTIFACTS)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("webbrowser.open", lambda address: addresses.append(address) or True)
    return addresses


@pytest.fixture
def page(tmp_path, opened):
    (tmp_path / paths.REPORT / "report.html").touch()
    return tmp_path / paths.REPORT / "report.html"


def test_it_prints_the_path_and_opens_the_page_unless_told_not_to(cli, opened, page):
    assert cli("report", "--no-open") == cli("report") == (0, f"{page}\n", "")
    assert opened == [page.as_uri()]


def test_with_no_screen_it_starts_no_browser(cli, opened, page, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    ran = cli("report")

    assert (ran.code, ran.out, opened) == (0, f"{page}\n", [])
    assert "No browser could be opened" in ran.err


def test_with_no_report_it_says_how_to_make_one(cli, opened):
    ran = cli("report")

    assert (ran.code, ran.out, opened) == (2, "", [])
    assert "there is no report yet" in ran.err and "dvc repro" in ran.err
