"""The error that a user can put right."""

import difflib
from collections.abc import Iterable
from os import PathLike


class InputError(Exception):
    """Bad input or usage. The command line prints it without a traceback and exits with 2."""

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        *,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line
        place = [str(file)] if file else []
        if line:
            place.append(f"line {line}")
        where = f"{', '.join(place)}: " if place else ""
        super().__init__(f"{where}{cause.rstrip('.')}. {remedy}".rstrip())


def suggest(given: object, allowed: Iterable[str]) -> str:
    """A remedy that names the allowed value nearest to the one given, and then all of them."""
    choices = list(allowed)
    nearest = difflib.get_close_matches(str(given).lower(), choices, n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'? Valid: {', '.join(choices)}." if nearest else ""
