"""HTML and XML that come as strings, as they do to a server."""

from collections.abc import Iterator, Sequence

from domainmt.formats.documents.html import Dialect, Page
from domainmt.formats.documents.phrasebook import Phrasebook
from domainmt.formats.documents.templates import with_templates_hidden
from domainmt.text.segment import Translation


class Fragment:
    """Translate `texts`, and give the translations to `filled`."""

    def __init__(self, markup: str, dialect: Dialect) -> None:
        self._markup, self._dialect, book = markup, dialect, Phrasebook()
        self._rewrite(book)
        self.texts = list(book.entries)

    def filled(self, translations: Sequence[Translation] | Iterator[Translation]) -> str:
        """It takes one translation for each text, so several fragments can share an iterator."""
        return self._rewrite(Phrasebook(dict(zip(self.texts, translations, strict=False))))

    def _rewrite(self, book: Phrasebook) -> str:
        return with_templates_hidden(self._markup, Page(book, self._dialect).rewrite)
