"""The manual's links lead somewhere, and its commands exist as they are written."""

import re

import pytest
import typer

from domainmt.cli.app import app
from tests.projects import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
SHOWN = set(COMMANDS) - {"stage"}  # which only DVC calls
OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")


def spellings(command):
    """For each option, the ways to write it."""
    names = ({*param.opts, *param.secondary_opts} for param in COMMANDS[command].params)
    return [each for each in names if all(map(OPTION.fullmatch, each))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (CHECKOUT / "README.md").read_text("utf-8")
    linked = {CHECKOUT / file for file in re.findall(r"\]\((docs/[^)#]*\.md)", readme)}
    assert linked == set(DOCS.rglob("*.md"))


def test_the_pages_that_the_product_cites_exist():
    files = [*CHECKOUT.glob("src/**/*.py"), *CHECKOUT.glob("presets/*"), CHECKOUT / "params.yaml"]
    text = "\n".join(file.read_text("utf-8") for file in files)
    cited = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert cited
    assert {page for page in cited if not (CHECKOUT / page).exists()} == set()


def test_each_command_is_shown_and_only_with_options_that_it_has():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    shown = re.findall(r"(?:^    (?:\$ )?|`|^    .*\| )domainmt ([a-z]+)([^`#\n]*)", text, re.M)
    assert {name for name, _ in shown} == SHOWN
    for name, rest in shown:
        assert set(OPTION.findall(rest)) <= set().union(*spellings(name)), name + rest


@pytest.mark.parametrize("name", sorted(SHOWN))
def test_the_reference_has_exactly_a_commands_options(name):
    page = (DOCS / "commands.md").read_text("utf-8")
    [row] = re.findall(rf"^\| `domainmt {name}\b.*", page, re.M)
    if "#options-of-a-model" in row:
        row += page.split("## Options of a model")[1].split("##")[0]
    listed, options = set(OPTION.findall(row)), spellings(name)
    assert [option for option in options if not option & listed] == []
    assert listed <= set().union(*options)
