"""The text that the topic model and denoising learn from."""

from collections.abc import Iterator

from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import held_out_tables, part_table
from domainmt.topics.text import Document, read_documents


def monolingual_documents(params: Params) -> Iterator[Document]:
    src, train = params.languages.src, part_table("train")
    return read_documents(params.monolingual, src, train, params.data.encoding, held_out_tables())
