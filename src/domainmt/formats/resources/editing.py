"""Adding, removing and rewriting entries. Every other character of the file stays."""

from collections.abc import Callable, Collection, Iterator, Mapping

from domainmt.formats.resources.tree import Edit, Key, Node, Tree, indent_at

_SPACE = " \t\n"


def graft(
    template: Tree, target: Tree, stale: Collection[Key] = (), rare: Collection[str] = ()
) -> tuple[str, list[Key]]:
    """The target with the template's entries where it has none, and the keys of their values.

    The `stale` values are replaced too. Plurals that exist do not gain the `rare` forms.
    """
    edits: list[Edit] = []
    keys: list[Key] = []

    def is_gap(node: Node, key: Key) -> bool:
        if node.children and not node.is_whole:
            return False
        values = [(inner, each.value) for inner, each in node.walk(key) if each.value]
        unwritten = [inner in stale or not value.text for inner, value in values]
        return all(unwritten) if values else node.is_empty

    def visit(ours: Node, theirs: Node, path: Key) -> None:
        present, previous = {child.key: child for child in theirs.children}, None
        groups = {node.form.group for node in ours.children if node.form and node.key in present}
        for node in {child.key: child for child in ours.children}.values():
            key, other = (*path, node.key), present.get(node.key)
            previous = other or previous
            if other and not is_gap(other, key):
                if other.children and not (node.is_whole or other.is_whole):
                    visit(node, other, key)
                continue
            inner = [at for at, _ in node.walk(key) if at in template.texts]
            is_rare = node.form and node.form.category in rare and node.form.group in groups
            if other and inner:
                entry = _moved(template, node.start, node.end, target, other)
                edits.append(Edit(other.start, other.end, entry))
            elif not (other or node.is_fixed or is_rare):
                edits.append(_insertion(template, node, target, theirs, previous))
            else:
                continue
            keys.extend(inner)

    visit(template.root, target.root, ())
    return target.edited(edits), keys


def _insertion(template: Tree, node: Node, tree: Tree, parent: Node, previous: Node | None) -> Edit:
    first = parent.children[0]
    if not previous and first.above and not first.outer[0]:
        previous = first  # its comment may be the file's heading
    neighbour = previous or first
    entry = _moved(template, *node.outer, tree, neighbour)
    indent = indent_at(tree.text, neighbour.start)
    if indent is None and parent.separator:
        gap = f"{parent.separator} "
    else:
        above = template.text[_space_before(template.text, node.outer[0]) : node.outer[0]]
        breaks = "\n\n" if above.count("\n") > 1 else "\n"
        own = indent_at(template.text, node.start) or ""
        gap = parent.separator + breaks + (own if indent is None else indent)
    if previous:
        return Edit(previous.outer[1], previous.outer[1], gap + entry)
    return Edit(first.outer[0], first.outer[0], entry + gap)


def _moved(template: Tree, start: int, end: int, tree: Tree, neighbour: Node) -> str:
    """A part of the template, indented as its new neighbour is."""
    old, new = indent_at(template.text, start), indent_at(tree.text, neighbour.start)
    entry = template.text[start:end]
    return entry if old is None or new is None else entry.replace(f"\n{old}", f"\n{new}")


def without(tree: Tree, is_unwanted: Callable[[Key, Node], bool]) -> str:
    """The text without these entries, and without the groups that they leave useless."""

    def visit(node: Node, key: Key) -> list[Edit] | None:
        inner = {child: visit(child, (*key, child.key)) for child in node.children}
        gone = {child for child, edits in inner.items() if edits is None}
        is_useless = gone and (node.is_whole or node.is_message or len(gone) == len(inner))
        if key and (is_useless or is_unwanted(key, node)):
            return None
        kept = [edit for edits in inner.values() for edit in edits or ()]
        return [*kept, *removals(tree.text, node, gone)]

    return tree.edited(visit(tree.root, ()) or ())


def removals(text: str, parent: Node, gone: Collection[Node]) -> Iterator[Edit]:
    """Each child goes with the separator before it, or after it while none before it stays."""
    is_first = True
    for child in parent.children:
        start, end = child.outer
        if child not in gone:
            is_first = False
        elif is_first:
            while end < len(text) and text[end] in _SPACE + parent.separator:
                end += 1
            yield Edit(start, end)
        else:
            yield Edit(_space_before(text, start, parent.separator), end)


def _space_before(text: str, place: int, separator: str = "") -> int:
    while place and text[place - 1] in _SPACE + separator:
        place -= 1
    return place


def rewritten(tree: Tree, texts: Mapping[Key, str], parse: Callable[[str], Tree]) -> Tree:
    """With these values. One that lies within another, as a variant does, is written first."""
    while texts:
        outer = {key[:depth] for key in texts for depth in range(len(key))}
        edits = [
            Edit(value.start, value.end, value.spell(texts[key]))
            for key, node in tree.root.walk()
            if (value := node.value)
            and key not in outer
            and texts.get(key) not in (None, value.text)
        ]
        tree = parse(tree.edited(edits))
        texts = {key: text for key, text in texts.items() if key in outer}
    return tree
