"""Giving each plural the forms that the target language has, by Unicode's categories."""

import re
from collections import defaultdict
from collections.abc import Collection

from domainmt.errors import InputError
from domainmt.formats.resources.editing import removals
from domainmt.formats.resources.tree import Edit, Form, Node, Tree, indent_at
from domainmt.text.icu import CATEGORIES, counts_by_category
from domainmt.text.markup import find_markup

_MAX_FORM = 50_000  # characters
_COUNT = re.compile(
    r"""(?ix) %(?:\d\$)?,?l{0,2}[diu] | %L?n | %arg
    | %?\{{1,2}\ ?\$?(?:n|num|number|\w*count)\ ?\}{1,2}"""
)


def is_plural(keys: Collection[str]) -> bool:
    return len(keys) > 1 and "other" in keys and set(keys) <= set(CATEGORIES)


def rare_forms(language: str) -> list[str]:
    """Such as the French for whole millions, where a person's `other` is better than a draft."""
    return [name for name, ns in counts_by_category(language).items() if not ns and name != "other"]


def with_forms(tree: Tree, src: str, language: str) -> str:
    """The text with the language's forms, each new one a copy of `other`."""

    def edits_in(parent: Node) -> list[Edit]:
        groups: dict[str, dict[str, Node]] = defaultdict(dict)
        for child in parent.children:
            if child.form and child.form.rename:
                groups[child.form.group][child.form.category] = child
        inner, gone, added = {child: edits_in(child) for child in parent.children}, set(), []
        for forms in groups.values():
            other = forms.get("other")
            if not (other and other.form and other.form.rename):
                continue
            wanted = counts_by_category(language, other.form.is_ordinal)
            if not wanted:
                raise InputError(f"it has plurals, and the forms of '{language}' are not known")
            # Programs take `zero` for 0 in any language.
            gone |= {node for name, node in forms.items() if name not in (*wanted, "zero")}
            indent = indent_at(tree.text, other.start)
            gap = parent.separator + (" " if indent is None else f"\n{indent}")
            for name, counts in wanted.items():
                own = forms.get(name)
                # "One file" will not do for the Russian form that also serves 21 and 31.
                if own and (len(counts) <= 2 or _markup(own) >= _markup(other)):
                    continue
                # With no form for 1 in a language that has one, the count is never 1.
                if (
                    not own
                    and name == "one"
                    and len(counts) <= 2
                    and name in counts_by_category(src)
                ):
                    continue
                copy = tree.edited([*inner[other], other.form.rename(name)], other.start, other.end)
                if len(copy) > _MAX_FORM:  # plurals within plurals multiply
                    raise InputError(f"a plural's form is longer than the limit of {_MAX_FORM:,}")
                if own:
                    inner[own] = [Edit(own.start, own.end, copy)]
                else:
                    added.append(Edit(other.outer[0], other.outer[0], copy + gap))
        kept = [edit for child, edits in inner.items() if child not in gone for edit in edits]
        return [*kept, *added, *removals(tree.text, parent, gone)]

    return tree.edited(edits_in(tree.root))


def _markup(node: Node) -> set[str]:
    texts = [each.value.text for _, each in node.walk() if each.value]
    return {span.text for text in texts for span in find_markup(text)}


def example(text: str, form: Form, language: str) -> tuple[str, str] | None:
    """The count's placeholder, and a number to show a model which of several plurals is meant."""
    counts = counts_by_category(language)
    numbers = [n for n in counts.get(form.category, ()) if n > 1 and str(n) not in text]
    found = _COUNT.findall(text)
    if form.is_ordinal or sum(map(bool, counts.values())) < 3:
        return None
    return (found[0], str(numbers[0])) if numbers and len(found) == 1 else None
