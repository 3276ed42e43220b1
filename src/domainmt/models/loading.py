"""Why a model or its weights cannot be loaded, in words that a user can act on."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from domainmt.errors import InputError

RESTORE = "Restore it with `dvc checkout`, or copy it again."


def read_tensors(load_file: Callable[[Path], dict[str, Any]], file: Path) -> dict[str, Any]:
    """`load_file` is safetensors' own, for torch or for NumPy."""
    try:
        return load_file(file)
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"it is missing or damaged ({error})", RESTORE, file=file) from None


@contextmanager
def explained(kind: str, location: str, remedy: str) -> Iterator[None]:
    """`remedy` is for a model that is missing or of the wrong kind. Damage has its own."""
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        if isinstance(error, SafetensorError | json.JSONDecodeError) or "valid JSON" in reason:
            what = "its weights are" if isinstance(error, SafetensorError) else "a file of it is"
            raise InputError(
                f"cannot load the {kind}: {what} damaged or cut short ({reason})",
                RESTORE,
                file=location,
            ) from None
        raise InputError(f"cannot load the {kind} '{location}' ({reason})", remedy) from None
