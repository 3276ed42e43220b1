"""Finding a place in the input for each translation that an existing output holds."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from textwrap import shorten
from typing import Any

from domainmt.errors import InputError
from domainmt.formats.job import Origin, Unit
from domainmt.text.languages import language_of


def has_everything(existing: Sequence[Unit], wanted: Sequence[Unit]) -> bool:
    """Whether the output has the input's units, in order, and so need only be filled."""
    return len(existing) == len(wanted) and all(
        (old.text, old.key) == (new.text, new.key)
        and new.context.items() <= old.context.items()
        and (new.work is None or old.work is not None)
        for old, new in zip(existing, wanted, strict=True)
    )


def work_to_carry(
    existing: Sequence[Unit], wanted: Sequence[Unit], origins: bytes | None, file: str
) -> dict[int, Any]:
    """The output's work by the number of the input's unit, or an error if any would be lost.

    `origins` is the output's receipt. With one, what the model wrote there is written anew.
    """
    places, carried = _places(existing, wanted), {}
    for number, old in enumerate(existing):
        new = wanted[places[number]] if number in places else None
        if origins is None and (column := _lost_column(old, new)):
            raise would_lose(f"its column '{column}' for {_quoted(old)}", file)
        origin = origins[number] if origins and number < len(origins) else Origin.OUTPUT
        is_superseded = origin == Origin.INPUT and new and new.work is not None
        if old.work is None or origin == Origin.MODEL or is_superseded:
            continue
        if new is None:
            raise would_lose(f"its translation of {_quoted(old)}, which the input lacks,", file)
        if new.work != old.work:
            carried[places[number]] = old.work
    return carried


def would_lose(what: str, file: str) -> InputError:
    remedy = (
        "Write to another file, with this one as --memory. "
        "To fill its own gaps, give it as both input and output."
    )
    return InputError(f"{what} would be lost", remedy, file=file)


def _places(existing: Sequence[Unit], wanted: Sequence[Unit]) -> dict[int, int]:
    """For each unit of the output, the same in the input. A repeated text goes by its context."""
    columns = sorted({name for unit in wanted for name in unit.context})
    places: dict[int, int] = {}

    def match(identity: Callable[[Unit], Hashable], evenly: bool) -> None:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, units, done in ((0, existing, places), (1, wanted, set(places.values()))):
            for number, unit in enumerate(units):
                if number not in done:
                    groups[identity(unit)][side].append(number)
        for old, new in groups.values():
            if len(old) == len(new) or not evenly:
                places.update(zip(old, new, strict=False))

    match(lambda unit: (unit.text, unit.key, *map(unit.context.get, columns)), evenly=False)
    match(lambda unit: (unit.text, unit.key), evenly=True)
    return places


def _lost_column(old: Unit, new: Unit | None) -> str | None:
    """A cell that a person may have written: another language, or one that the input lacks."""
    for name, cell in old.context.items():
        theirs = new.context.get(name) if new else None
        is_translation = name.lower() not in ("id", "no") and language_of(name)
        if theirs != cell and (is_translation or (new and theirs is None)):
            return name
    return None


def _quoted(unit: Unit) -> str:
    return repr(shorten(unit.text, 60, placeholder="..."))
