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
        and (old.is_translated or not new.is_translated)
        for old, new in zip(existing, wanted, strict=True)
    )


def work_to_carry(
    existing: Sequence[Unit], wanted: Sequence[Unit], origins: bytes | None, file: str
) -> tuple[dict[int, Any], bool]:
    """The output's work by the number of the input's unit, and whether it may hold more.

    `origins` is the output's receipt. With one, what the model wrote there is written anew. With
    none, a person may have written anywhere in it, also outside its units.
    """
    places, carried, is_partial = _places(existing, wanted), {}, origins is None
    for number, old in enumerate(existing):
        origin = origins[number] if origins and number < len(origins) else Origin.OUTPUT
        if origin == Origin.MODEL:
            continue
        if number not in places:
            is_partial = True
            continue
        new = wanted[places[number]]
        if origins is None:
            _check_other_languages(old, new, file)
        if old.is_translated:
            is_newer = origin == Origin.OUTPUT or not new.is_translated
        else:
            is_newer = not (new.is_translated or old.notes <= new.notes)
        if is_newer and new.work != old.work:
            carried[places[number]] = old.work
    return carried, is_partial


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


def _check_other_languages(old: Unit, new: Unit, file: str) -> None:
    """A run for that language would put a machine's text where a person's had been."""
    for name in old.context:
        if name not in new.context and name.lower() not in ("id", "no") and language_of(name):
            text = shorten(old.text, 60, placeholder="...")
            raise InputError(
                f"its column '{name}' for {text!r} would be lost",
                "Add the new rows to it, and give it as both input and output.",
                file=file,
            )
