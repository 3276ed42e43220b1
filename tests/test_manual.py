"""The manual's links lead somewhere, and its commands exist as they are written."""

import re

import pytest
import typer

from domainmt.cli.app import app
from tests.projects import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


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


def test_each_command_is_shown_and_only_with_options_that_it_has():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    shown = re.findall(
        r"(?:^    |`|\| (?=domainmt translate))domainmt ([a-z]+)([^`#\n]*)", text, re.M
    )
    assert {name for name, _ in shown} == {name for name in COMMANDS if name != "stage"}
    for name, rest in shown:
        options = {option for param in COMMANDS[name].params for option in param.opts}
        options |= {option for param in COMMANDS[name].params for option in param.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", rest)) <= options, name + rest
