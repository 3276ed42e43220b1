"""The page: its sections, set in one file that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from domainmt.evaluation.significance import Estimate
from domainmt.evaluation.tables import interval, mark
from domainmt.report.sheets import FORMATS, Sheet
from domainmt.storage import atomic, write_text

PAGE = "report.html"

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Section:
    """templates/NAME.html draws it from `values`. Each of its sheets is also exported."""

    name: str
    title: str
    values: Mapping[str, Any]
    sheets: Mapping[str, Sheet] = field(default_factory=dict)  # by the stem of their files


def write_report(
    folder: Path, title: str, facts: Sequence[str], sections: Sequence[Section | None]
) -> None:
    """Write the page and tables/. The first section heads the page, and None is left out."""
    present = [section for section in sections if section]
    with atomic(folder) as scratch:
        write_text(scratch / PAGE, _render(title, facts, present))
        for section in present:
            for stem, sheet in section.sheets.items():
                for suffix, form in FORMATS.items():
                    write_text(scratch / "tables" / f"{stem}.{suffix}", form(sheet))


def clip(text: str, most: int = 240) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _render(title: str, facts: Sequence[str], sections: Sequence[Section]) -> str:
    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    jinja.filters |= {"clip": clip, "interval": interval, "mark": mark, "number": _number}
    jinja.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    bodies = [
        Markup(jinja.get_template(f"{each.name}.html").render(each.values, sheets=each.sheets))
        for each in sections
    ]
    style, script = (
        (files(__package__) / "templates" / name).read_text(encoding="utf-8")
        for name in ("page.css", "map.js")
    )
    return jinja.get_template("page.html").render(
        title=title,
        facts=facts,
        sections=list(zip(sections, bodies, strict=True)),
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _number(value: float | None, spec: str = ",") -> str:
    text = "" if value is None else format(value, spec)
    return text.replace("-", "−") if text.strip("+-0.") else text.lstrip("+-")


def _printable(value: object) -> object:
    """Control characters and direction overrides in users' text would garble its neighbours."""
    return _CONTROLS.sub("\ufffd", value) if type(value) is str else value
