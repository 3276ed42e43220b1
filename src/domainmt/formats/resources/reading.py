"""Pairs from resource files: the values of one key in two languages, unless a machine made one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from domainmt.formats.base import Request, Source
from domainmt.formats.direction import direction_of, lacking
from domainmt.formats.resources.files import Resource
from domainmt.formats.resources.review import listed, read_rows
from domainmt.formats.resources.tree import Key, Node, Tree, has_words
from domainmt.text.languages import best_match
from domainmt.text.pair import Pair


@dataclass(frozen=True)
class Side:
    source: Source
    path: PurePath
    review: Source | None

    def read(self) -> Resource:
        return Resource.read(self.source, self.path)


def read_pair(source: Side, target: Side | None, request: Request) -> Iterator[Pair]:
    """Two files of one language each, or the source's alone."""
    ours = source.read().check(request.src)
    originals, doubts = _accepted(ours.tree, source.review)
    if not (target and request.tgt):
        yield from _pairs(originals, None, doubts, request)
        return
    theirs = target.read()
    for side, language in ((ours, request.src), (theirs, request.tgt)):
        if side.tree.languages and not best_match(language, side.tree.languages):
            raise lacking({*side.tree.languages}, replace(request, src=language), side.source.name)
    # A form that only the target language has goes with the source's `other`.
    doubted = {originals[key]: why for key, why in doubts.items()}
    for key, value in ours.template(request.src, request.tgt).values.items():
        if key not in originals and key in theirs.tree.values:
            originals[key] = value.text
            doubts |= {key: doubted[value.text]} if value.text in doubted else {}
    translations, more = _accepted(theirs.tree, target.review)
    # Many tools export the source text where there is no translation.
    unfit = {key for key, text in translations.items() if text == originals.get(key)}
    unfit -= more.keys()
    unfit |= _unlike(ours.tree, theirs.tree)
    translations = {key: text for key, text in translations.items() if key not in unfit}
    request.skipped.update("obsolete" for key in translations if key not in originals)
    yield from _pairs(originals, translations, doubts | more, request)


def read_both(side: Side, request: Request) -> Iterator[Pair]:
    """A file that holds its translations beside the source text."""
    file = side.read()
    first = file.tree.source_language or "en"
    if file.tree.has_all_languages:
        stated = [first, *file.tree.languages]
        src = best_match(request.src, stated)
        tgt = best_match(request.tgt, sorted(set(stated) - {src})) if request.tgt else "und"
        is_reversed = tgt == first
        languages = (tgt, src) if is_reversed else (src, tgt)
    else:
        stated = [first, *file.languages[:1]]
        second = stated[1] if stated[1:] and not best_match(first, stated[1:]) else None
        direction = direction_of(first, second or (first if request.tgt else None), request)
        is_reversed, languages = direction == "reversed", (direction and first, second or first)
    if not (languages[0] and languages[1]):
        raise lacking(set(stated), request, side.source.name)
    template = file.template(languages[0], languages[1] if request.tgt or is_reversed else first)
    originals = {key: value.text for key, value in template.values.items()}
    if not (request.tgt or is_reversed):
        yield from _pairs(originals, None, {}, request)
        return
    translations, doubts = _accepted(file.tree, side.review)
    for pair in _pairs(originals, translations, doubts, request):
        yield pair._replace(src=pair.tgt, tgt=pair.src * bool(request.tgt)) if is_reversed else pair


def _accepted(tree: Tree, review: Source | None) -> tuple[dict[Key, str], dict[Key, str]]:
    """The texts with a reviewer's corrections, and why some of them do not count."""
    texts = {key: value.text for key, value in tree.values.items()}
    doubts = {key: "fuzzy" for key, value in tree.values.items() if value.is_draft}
    for key, row in listed(read_rows(review) if review else (), tree).items():
        if reason := row.why_unaccepted:
            doubts[key] = reason
        else:
            texts[key] = row.correction or texts[key]
    return texts, doubts


def _unlike(ours: Tree, theirs: Tree) -> set[Key]:
    """Values whose keys mislead: in lists of unequal length, or sentences cut otherwise."""

    def shape(node: Node) -> tuple[int, bool]:
        parts = sum(bool(child.value or child.children) for child in node.children)
        return parts, bool(parts and node.value and has_words(node.value.text))

    shapes = {key: shape(node) for key, node in ours.root.walk() if node.is_whole}
    unlike = [(at, it) for at, it in theirs.root.walk() if at in shapes and shapes[at] != shape(it)]
    return {key for at, node in unlike for key, _ in node.walk(at)}


def _pairs(
    originals: dict[Key, str],
    translations: dict[Key, str] | None,
    doubts: dict[Key, str],
    request: Request,
) -> Iterator[Pair]:
    for key, text in originals.items():
        translation = "" if translations is None else translations.get(key, "")
        if not text.strip():
            request.skipped["empty"] += 1
        elif translations is not None and not translation.strip():
            request.skipped["untranslated"] += 1
        elif key in doubts:
            request.skipped[doubts[key]] += 1
        else:
            yield Pair(text, translation, key[0] if len(key) > 1 else None)
