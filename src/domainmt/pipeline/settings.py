"""Reading a YAML file into dataclasses, with errors that name the line and the nearest choice."""

import io
import json
import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, cast, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from domainmt.errors import InputError, suggest
from domainmt.storage import write_text

log = logging.getLogger(__name__)

T = TypeVar("T")

_UNKNOWN_KEY = "unexpected_keyword_argument"


def read_yaml(file: Path) -> CommentedMap:
    """A mapping that keeps its comments and line numbers."""
    try:
        tree = YAML().load(file.read_bytes())
    except FileNotFoundError:
        raise InputError("there is no such file", "Check the path.", file=file) from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"it is not valid YAML ({getattr(error, 'problem', None) or error})"
        raise InputError(cause, "Correct it.", file=file, line=mark and mark.line + 1) from None
    if not isinstance(tree, CommentedMap):
        raise InputError("it holds no settings", "Write them as `key: value`.", file=file)
    return tree


def write_yaml(file: Path, tree: Mapping[str, Any]) -> None:
    write_text(file, yaml_text(tree))


def yaml_text(tree: Mapping[str, Any]) -> str:
    """ruamel can garble a value that has changed shape beside a comment, so the text is checked."""
    text, values = _dump(tree), json.loads(json.dumps(tree, default=str))
    with suppress(YAMLError):
        if json.loads(json.dumps(YAML(typ="safe").load(text), default=str)) == values:
            return text
    log.warning("The comments in a YAML file could not be kept.")
    return _dump(values)


def _dump(tree: Mapping[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(tree, text)
    return text.getvalue()


def overlay(tree: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Set the values of `changes` in `tree`, section by section. A list replaces a list."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(tree.get(key), dict):
            overlay(tree[key], value)
        elif isinstance(value, list) and _has_an_item_a_line(tree.get(key)):
            tree[key] = list(value)  # in the same style, which its comments are placed for
        else:
            tree[key] = value


def _has_an_item_a_line(value: object) -> bool:
    """As lists have after `dvc exp run -S`."""
    return isinstance(value, CommentedSeq) and not value.fa.flow_style()


def check_settings(tree: CommentedMap, schema: type[T], file: Path) -> T:
    # A dataclass takes its configuration from what holds it, and so need not import pydantic.
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    holder: Any = GenericAlias(list, schema)
    try:
        [settings] = TypeAdapter(holder, config=config).validate_python([tree])
    except InputError as error:  # a dataclass's own objection
        raise InputError(error.cause, error.remedy, file=file) from None
    except ValidationError as error:
        raise _explain(error, tree, schema, file) from None
    _check_switches(tree, settings, file)
    return cast(T, settings)


def _explain(error: ValidationError, tree: Any, schema: Any, file: Path) -> InputError:
    # A misspelt key is also a missing one. A union has a fault for each of its types.
    faults = sorted(error.errors(), key=lambda fault: fault["type"] != _UNKNOWN_KEY)
    first, path, line = faults[0], [], None
    for key in first["loc"][1:]:
        if not is_dataclass(schema):
            break
        path.append(str(key))
        known, line = get_type_hints(schema), _line(tree, key) or line
        tree, schema = tree.get(key), known.get(str(key))
    name, given = ".".join(path), first["input"]
    cause = f"{name} cannot be {given!r}"
    remedy = first["msg"].split(", unable")[0].replace("Input should", "It must")
    match first["type"]:
        case kind if kind == _UNKNOWN_KEY:
            cause, remedy = f"there is no setting '{name}'", suggest(path[-1], known)
        case "missing":
            cause, remedy = f"the setting '{name}' is missing", "Add it."
        case "literal_error":
            remedy = suggest(given, re.findall("'(.*?)'", first["ctx"]["expected"]))
        case "value_error":
            remedy = str(first["ctx"]["error"])
        case "tuple_type":
            remedy = f"It must be a list, such as [{given}]."
        case "dataclass_type":
            remedy = f"It must hold the settings {', '.join(get_type_hints(schema))}."
        case _:
            others = (fault for fault in faults if fault["loc"][:-1] == first["loc"][:-1])
            words = (
                f["ctx"]["expected"] for f in others if str(f["loc"][-1]).startswith("literal[")
            )
            remedy = ", or ".join([remedy, *words]) + "."
    return InputError(cause, remedy, file=file, line=line)


def _check_switches(tree: CommentedMap, settings: Any, file: Path, prefix: str = "") -> None:
    """pydantic takes true for 1. Its strict mode would also refuse 1e6 as a count."""
    for key, value in tree.items():
        if is_dataclass(taken := getattr(settings, key)):
            _check_switches(value, taken, file, f"{prefix}{key}.")
        elif isinstance(value, bool) and not isinstance(taken, bool):
            cause = f"{prefix}{key} cannot be {value}"
            raise InputError(cause, "It is not a switch.", file=file, line=_line(tree, key))


def _line(tree: Any, key: object) -> int | None:
    places = tree.lc.data if isinstance(tree, CommentedMap) else None
    return places[key][0] + 1 if places and key in places else None
