"""Reading a YAML file into dataclasses, with errors that name the line and the nearest choice."""

import dataclasses
import io
import json
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from domainmt.errors import InputError, suggest
from domainmt.storage import write_text

log = logging.getLogger(__name__)

T = TypeVar("T")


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
    """ruamel can garble a value that has changed shape beside a comment, so the text is checked."""
    text, values = _dump(tree), json.loads(json.dumps(tree))
    try:
        intact = YAML(typ="safe").load(text) == values
    except YAMLError:
        intact = False
    if not intact:
        log.warning("The comments in %s could not be kept.", file)
    write_text(file, text if intact else _dump(values))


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


def load_settings(file: Path, schema: type[T]) -> T:
    return check_settings(read_yaml(file), schema, file)


def check_settings(tree: CommentedMap, schema: type[T], file: Path) -> T:
    fault = next(_overlooked(tree, schema), None)
    if fault is None:
        try:
            return TypeAdapter(schema).validate_python(tree)
        except InputError as error:  # a dataclass's own objection
            fault = _Fault((), error.cause, error.remedy)
        except ValidationError as error:
            fault = _explain(error, schema)
    raise InputError(fault.cause, fault.remedy, file=file, line=_line(tree, fault.path))


class _Fault(NamedTuple):
    path: Sequence[Any]
    cause: str
    remedy: str


def _overlooked(tree: Any, schema: Any, path: tuple[str, ...] = ()) -> Iterator[_Fault]:
    """What pydantic lets pass: unknown keys, true for 1, and infinity."""
    if dataclasses.is_dataclass(schema) and isinstance(tree, Mapping):
        hints = get_type_hints(schema)
        for key, value in tree.items():
            if key in hints:
                yield from _overlooked(value, hints[key], (*path, key))
            else:
                cause = f"there is no setting '{_dotted((*path, key))}'"
                yield _Fault((*path, key), cause, suggest(key, hints))
    elif isinstance(tree, bool) and schema is not bool:
        yield _Fault(path, f"{_dotted(path)} cannot be {tree}", "It is not a switch.")
    elif isinstance(tree, float) and not math.isfinite(tree):
        yield _Fault(path, f"{_dotted(path)} cannot be {tree}", "It must be a finite number.")


def _explain(error: ValidationError, schema: Any) -> _Fault:
    first = error.errors()[0]
    path, annotation = _locate(schema, first["loc"])
    given, choices = first["input"], _choices(annotation)
    remedy = first["msg"].split(", unable")[0].replace("Input should", "It must")
    match first["type"]:
        case "missing":
            return _Fault(path, f"the setting '{_dotted(path)}' is missing", "Add it.")
        case "literal_error":
            remedy = suggest(given, choices)
        case "value_error":
            remedy = str(first["ctx"]["error"])
        case "tuple_type":
            remedy = f"It must be a list, such as [{given}]."
        case "dataclass_type":
            remedy = f"It must hold the settings {', '.join(get_type_hints(annotation))}."
        case _:
            remedy += "".join(f", or '{choice}'" for choice in choices) + "."
    return _Fault(path, f"{_dotted(path)} cannot be {given!r}", remedy)


def _locate(schema: Any, location: Sequence[Any]) -> tuple[tuple[Any, ...], Any]:
    """The keys that lead to a fault, without pydantic's own additions, and the type there."""
    path = []
    for key in location:
        if not dataclasses.is_dataclass(schema):
            break
        path.append(key)
        schema = get_type_hints(schema)[key]
    return tuple(path), schema


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _dotted(path: Sequence[Any]) -> str:
    return ".".join(map(str, path))


def _line(tree: Any, path: Sequence[Any]) -> int | None:
    line = None
    for key in path:
        if not (isinstance(tree, CommentedMap) and key in (tree.lc.data or ())):
            break
        line, tree = tree.lc.key(key)[0] + 1, tree[key]
    return line
