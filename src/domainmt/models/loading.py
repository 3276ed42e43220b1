"""Why a Hugging Face model cannot be loaded, in words that a user can act on."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from safetensors import SafetensorError

from domainmt.errors import InputError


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
                "Restore it with `dvc checkout`, or copy it again.",
                file=location,
            ) from None
        raise InputError(f"cannot load the {kind} '{location}' ({reason})", remedy) from None
