"""Translating a resource file. What its target holds stays, and only missing keys are added."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.endings import ending_of
from domainmt.formats.job import Gap, Job
from domainmt.formats.resources import plurals
from domainmt.formats.resources.editing import graft, rewritten, without
from domainmt.formats.resources.files import Resource, naming
from domainmt.formats.resources.places import is_same_locale, review_path, stated_languages
from domainmt.formats.resources.review import Row, read_rows, write_rows
from domainmt.formats.resources.tree import Key, Tree, has_words
from domainmt.formats.resources.updating import combined, corrected, stale_keys
from domainmt.formats.saving import writing
from domainmt.storage import check_output
from domainmt.text.languages import best_match, language_tag
from domainmt.text.segment import Segment, Translation

log = logging.getLogger(__name__)

_Made = tuple[Key, Translation | None]  # None if it is withheld
_COMMENT = re.compile(r"(?m)<!--|^\s*(?:[#!]|/[/*])")


def translate_resource(job: Job, earlier: Path | None = None) -> None:
    """Write the job's target and its review file. `earlier` is another file to keep work from."""
    path = Path(job.source.name)
    source = Resource.read(job.source, path.absolute())
    is_stream = job.target and job.target.exists() and not job.target.is_file()
    target = None if is_stream else job.target
    files = [file for file in (target, earlier) if file]
    own = [path] if _holds_target(source, job) else []
    source.check(job.src)
    watched = [each for file in (*files, *own) for each in (file, review_path(file))]
    before = _states(watched)
    check_output(target and review_path(target))

    template = source.template(job.src, _tag(source, job))
    found = [
        _existing(file, source, template, job)
        for file in files
        if file.exists() and file.stat().st_size
    ]
    layers = [each for each in (*found, *[source] * len(own)) if each.tree.root.children]
    reviews = [file for file in dict.fromkeys(watched[1::2]) if file.exists()]
    rows = [
        row for file in reviews for row in read_rows(Source.from_path(file, job.source.encoding))
    ]
    name = str(target or path)
    with naming(name):
        tree, pending = corrected(combined(layers, rows), rows, source)
        stale = stale_keys(tree, pending, template, job.redo_fuzzy) if tree else set()
        if not tree and target and target.parent.name.startswith("values-"):
            # Android falls back on the base file, whose changes a copy would hide.
            template = source.dialect.parse(without(template, lambda _, node: node.is_fixed))
        _, keys = _grafted(template, tree, stale, source, job.tgt)
    gaps: list[_Made | Gap[_Made]] = list(_gaps(template, keys, job))
    translations = dict(job.fill(gaps)) if gaps else {}
    with naming(name):
        result, made = _filled(template, tree, stale, translations, source, job)
    job.counts["kept"] += sum(
        bool(value.text) and key in template.values and key not in made
        for key, value in (tree.values.items() if tree else ())
    )
    if _states(watched) != before:
        cause = "it was changed during the translation, and is left as it is"
        raise InputError(cause, "Run the command again.", file=name)
    _save(result, layers[0] if layers else source, found, target, rows, pending | made, job)


def _holds_target(source: Resource, job: Job) -> bool:
    """Whether the input has translations of its own. One in other languages is refused."""
    tree = source.tree
    if tree.has_all_languages:
        if not best_match(job.src, [tree.source_language or "", *tree.languages]):
            raise job.wrong_languages(tree.source_language, None)
        return True
    if not source.is_bilingual and (other := source.other_language(job.src)):
        raise job.wrong_languages(other, None)
    if not source.is_bilingual or best_match(job.src, source.languages):
        return False
    other = source.other_language(job.tgt)
    if not job.suits(tree.source_language, other):
        raise job.wrong_languages(tree.source_language, other)
    return True


def _tag(source: Resource, job: Job) -> str:
    """The target language, as closely as the files name it."""
    known = [tag for tag in source.tree.languages if is_same_locale(tag, job.tgt)]
    named = stated_languages(job.target) if job.target and not source.tree.has_all_languages else []
    return language_tag(best_match(job.tgt, [*named, *known]) or job.tgt)


def _existing(file: Path, source: Resource, template: Tree, job: Job) -> Resource:
    try:
        found = Resource.at(file, job.source.encoding, ending_of(source.path))
        if found.texts and not found.tree.values.keys() & template.values.keys():
            found.check()
        if not found.tree.has_all_languages and (other := found.other_language(job.tgt)):
            raise InputError(f"it is in '{other}', and not in '{job.tgt}'")
    except InputError as error:
        remedy = "This output cannot be updated: mend it, or write to another file."
        raise InputError(error.cause, remedy, file=error.file or file, line=error.line) from None
    return found


def _grafted(
    template: Tree, tree: Tree | None, stale: set[Key], source: Resource, tgt: str
) -> tuple[Tree, list[Key]]:
    if tree is None:
        return template, list(template.texts)
    text, keys = graft(template, tree, stale, plurals.rare_forms(tgt))
    if text == tree.text:
        return tree, keys
    try:
        merged = source.dialect.parse(text)
        declared = source.dialect.declare(merged, template)
        return merged if declared == text else source.dialect.parse(declared), keys
    except InputError as error:
        cause = f"the missing keys do not fit into it ({error.cause})"
        raise InputError(cause, "Add them by hand, or write to another file.") from None


def _gaps(template: Tree, keys: list[Key], job: Job) -> Iterator[Gap[_Made]]:
    forms = {key: node.form for key, node in template.root.walk() if node.form}
    uses = Counter(template.texts.values())
    for key in keys:
        text, form = template.values[key].text, forms.get(key) or forms.get(key[:-1])
        is_plural = form and (form.category != "one" or uses[text] > 1)  # or a copy of `other`
        example = plurals.example(text, form, job.tgt) if form and is_plural else None
        texts = [text, text.replace(*example)] if example else [text]
        if has_words(text):
            segments = [Segment(each, job.source.name) for each in texts]
            yield Gap(segments, partial(_chosen, key, example), partial(_left, key))


def _left(key: Key) -> tuple[Key, None]:
    return key, None


def _chosen(
    key: Key, example: tuple[str, str] | None, found: Sequence[Translation]
) -> tuple[Key, Translation]:
    best = found[0]
    if example and not set(found[1].flags) - set(best.flags):
        parts = re.split(rf"(?<![\d$%]){example[1]}(?![\d$])", found[1].text)
        best = replace(found[1], text=example[0].join(parts)) if len(parts) == 2 else best
    return key, best


def _filled(
    template: Tree,
    tree: Tree | None,
    stale: set[Key],
    translations: Mapping[Key, Translation | None],
    source: Resource,
    job: Job,
) -> tuple[Tree, dict[Key, Row]]:
    """A key whose translation is withheld is left out, so that the program falls back."""
    parse = source.dialect.parse
    if withheld := {key for key, translation in translations.items() if not translation}:
        template = parse(without(template, lambda key, _: key in withheld))
    result, keys = _grafted(template, tree, stale, source, job.tgt)
    new = {key: translation for key in keys if (translation := translations.get(key))}
    result = rewritten(result, {key: translation.text for key, translation in new.items()}, parse)
    job.counts["withheld"] += len(translations) - len(withheld) - len(new)
    for translation in new.values():
        job.count(translation)
    texts = {
        key: (template.values[key].text, result.values[key].text)
        for key in new.keys() & result.values.keys()
    }
    return result, {key: Row.of(key, *pair, new[key]) for key, pair in texts.items()}


def _save(
    tree: Tree,
    model: Resource,
    found: Sequence[Resource],
    target: Path | None,
    old: Sequence[Row],
    rows: Mapping[Key, Row],
    job: Job,
) -> None:
    if not target:
        with job.target.open("wb") if job.target else nullcontext(sys.stdout.buffer) as out:
            model.write(tree, out)
        if rows and not model.is_bilingual:
            log.warning("Without an output file, nothing lists what a machine made in it.")
        return
    existing = next((each.tree for each in found if each.path == target.absolute()), None)
    if not existing or existing.text != tree.text:
        # Should the run end between the files, too much is listed, and never too little.
        write_rows([*old, *rows.values()], review_path(target))
        is_lost = existing and not existing.root.children and _COMMENT.search(existing.text)
        with writing(target, back_up=bool(is_lost)) as out:
            model.write(tree, out)
    write_rows([rows[key] for key in tree.values if key in rows], review_path(target))


def _states(files: Sequence[Path]) -> list[tuple[int, int] | None]:
    return [(f.stat().st_mtime_ns, f.stat().st_size) if f.is_file() else None for f in files]
