"""What JSON and YAML have in common: a language above all keys, and plurals as nested keys."""

from collections.abc import Callable
from functools import partial

from domainmt.formats.base import Unsuited
from domainmt.formats.resources.plurals import is_plural
from domainmt.formats.resources.tree import Edit, Form, Node
from domainmt.text.languages import language_of


def unwrapped(root: Node) -> tuple[Node, tuple[str, ...]]:
    """The group that holds the entries, and the language that it is named after."""
    tops = root.children
    if not (tops and all(language_of(top.key) and (top.children or top.is_empty) for top in tops)):
        return root, ()
    if len(tops) > 1:
        cause = f"it holds several languages ({', '.join(top.key for top in tops[:5])})"
        raise Unsuited(cause, "Give each language a file of its own.")
    return tops[0], (tops[0].key,)


def find_plurals(root: Node, rename: Callable[[Node, str], Edit]) -> None:
    for path, node in root.walk():
        forms = node.children
        if is_plural([form.key for form in forms]) and all(form.value for form in forms):
            node.is_message = True
            for form in forms:
                form.form = Form(form.key, partial(rename, form), is_ordinal="ordinal" in path)
