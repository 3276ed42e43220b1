"""A project's target languages. Each has its own pipeline, settings, champion and corrections."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from domainmt.errors import InputError
from domainmt.pipeline.params import Params, load_params
from domainmt.pipeline.paths import PARAMS, pipeline_folders, project_root
from domainmt.text.languages import best_match

if TYPE_CHECKING:
    from domainmt.tracking.store import Store


@dataclass(frozen=True)
class Language:
    root: Path  # of the project: git, DVC, data/ and the MLflow store
    folder: Path  # with params.yaml, dvc.yaml and artifacts/. It is the root if there is only one.

    @cached_property
    def params(self) -> Params:
        return load_params(self.folder / PARAMS)

    @property
    def src(self) -> str:
        return self.params.languages.src

    @property
    def tgt(self) -> str:
        return self.params.languages.tgt

    @property
    def name(self) -> str:
        """Of its MLflow experiment and registered model."""
        return self.params.tracking.name

    @cached_property
    def store(self) -> "Store":
        from domainmt.tracking.store import Store

        return Store(self.root, self.name)


def all_languages(root: Path) -> list[Language]:
    found = [Language(root, folder) for folder in pipeline_folders(root)]
    for one, other in combinations(found, 2):
        if one.name == other.name:
            cause = f"tracking.name is as for '{one.tgt}', so the two would share a champion"
            raise InputError(cause, "Give each language its own.", file=other.folder / PARAMS)
    return found


def languages(tgt: str | None = None, start: Path = Path()) -> list[Language]:
    """Of the project that holds `start`, those that `tgt` lists, such as `de,fr`.

    By default all, or in one language's own folder that one.
    """
    found = all_languages(project_root(start))
    if not tgt:
        return [each for each in found if start.resolve().is_relative_to(each.folder)] or found
    return list(dict.fromkeys(_named(found, wanted) for wanted in split_languages(tgt)))


def one_language(tgt: str | None = None, start: Path = Path()) -> Language:
    """As `languages`, for a command that works on only one."""
    first, *others = chosen = languages(tgt, start)
    if others:
        cause = "this takes one language at a time" if tgt else "the project has several languages"
        raise InputError(cause, f"Choose one with --tgt: {_listed(chosen)}.")
    return first


def split_languages(tgt: str) -> list[str]:
    return [each.strip() for each in tgt.split(",") if each.strip()] or [tgt]


def _named(found: list[Language], wanted: str) -> Language:
    by_tag = {each.tgt: each for each in found}
    if tag := best_match(wanted, by_tag):
        return by_tag[tag]
    raise InputError(f"the project has no language '{wanted}'", f"It has: {_listed(found)}.")


def _listed(found: list[Language]) -> str:
    return ", ".join(each.tgt for each in found)
