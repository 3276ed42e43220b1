"""What an existing translation holds: which of its values stay, and which are made again."""

from collections.abc import Iterator, Mapping, Sequence

from domainmt.formats.resources.editing import graft, rewritten
from domainmt.formats.resources.files import Resource
from domainmt.formats.resources.review import Row, listed
from domainmt.formats.resources.tree import Key, Node, Tree, has_words


def combined(layers: Sequence[Resource], rows: Sequence[Row]) -> Tree | None:
    """The first, with what the others add. A person's value in any of them outranks a machine's."""
    tree = layers[0].tree if layers else None
    for layer in layers[1:]:
        other, parse = layer.tree, layer.dialect.parse
        if tree and other.text != tree.text:
            stale = listed(rows, tree).keys() - listed(rows, other).keys()
            if other.has_all_languages and layer is layers[-1]:  # the input's source text is newest
                stale |= {key for key in other.values if key[2] == other.source_language}
            tree = parse(graft(other, tree, stale)[0])
    return tree


def corrected(
    tree: Tree | None, rows: Sequence[Row], source: Resource
) -> tuple[Tree | None, dict[Key, Row]]:
    """With the corrections that a reviewer has accepted, and the rows that still wait."""
    found = listed(rows, tree) if tree else {}
    pending = {key: row for key, row in found.items() if row.why_unaccepted}
    texts = {k: text for k, row in found.items() if k not in pending and (text := row.correction)}
    return tree and rewritten(tree, texts, source.dialect.parse), pending


def stale_keys(tree: Tree, pending: Mapping[Key, Row], template: Tree, redo: bool) -> set[Key]:
    """The machine's values whose source has changed. An untouched list goes whole."""
    untouched = {key for key, row in pending.items() if row.has_key(key) and not row.correction}
    wanted, stale = dict(_units(template.root)), set()
    for at, keys in _units(tree.root) if untouched else ():
        made = {key for key in keys if key in pending or has_words(tree.values[key].text)}
        if not (made and made <= untouched and at in wanted):
            continue
        is_same = keys == wanted[at] and all(
            pending[key].has_source(template.values[key].text) for key in made
        )
        stale |= set() if is_same and not redo else keys
    return stale


def _units(node: Node, path: Key = ()) -> Iterator[tuple[Key, set[Key]]]:
    """What can be replaced alone, and the keys of its values."""
    if node.is_whole or node.value:
        yield path, {key for key, inner in node.walk(path) if inner.value}
    else:
        for child in node.children:
            yield from _units(child, (*path, child.key))
