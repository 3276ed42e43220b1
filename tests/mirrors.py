"""Stand-ins for OPUS and ParaCrawl: any pairs, in the files that those publish."""

import gzip
import zipfile
from itertools import groupby
from xml.sax.saxutils import escape


def write_opus(root, name, release, pairs, src, tgt):
    folder = root / name / release
    (folder / "raw").mkdir(parents=True)
    (folder / "xml").mkdir()
    documents = {doc: list(rows) for doc, rows in groupby(pairs, lambda pair: pair.doc)}
    for side, language in enumerate((src, tgt)):
        with zipfile.ZipFile(folder / "raw" / f"{language}.zip", "w") as archive:
            for doc, rows in documents.items():
                body = "".join(  # with the time marks that subtitles have
                    f'<s id="{n}"><time id="T{n}S"/>{escape(row[side])}<time id="T{n}E"/></s>\n'
                    for n, row in enumerate(rows)
                )
                archive.writestr(f"{name}/raw/{language}/{doc}.xml", f"<text>\n{body}</text>\n")
    first, second = sorted((src, tgt))
    groups = "".join(
        f'<linkGrp fromDoc="{first}/{doc}.xml.gz" toDoc="{second}/{doc}.xml.gz">\n'
        + "".join(f'<link xtargets="{n};{n}"/>\n' for n in range(len(rows)))
        + "</linkGrp>\n"
        for doc, rows in documents.items()
    )
    alignment = gzip.compress(f"<cesAlign>\n{groups}</cesAlign>\n".encode())
    (folder / "xml" / f"{first}-{second}.xml.gz").write_bytes(alignment)


def write_crawl(root, pairs, src, tgt):
    [other] = {src, tgt} - {"en"}
    (root / f"en-{other}.tmx.gz").write_bytes(gzip.compress(crawl_tmx(pairs, src, tgt).encode()))


def crawl_tmx(pairs, src, tgt):
    """As Bitextor writes it: a sentence lists every page that it was found on."""

    def variant(language, text, doc):
        pages = (f"http://example.org/{language}/{doc}", "http://example.org/copy")
        found = "".join(f'<prop type="source-document">{page}</prop>\n' for page in pages)
        return f'<tuv xml:lang="{language}">\n{found}<seg>{escape(text)}</seg>\n</tuv>\n'

    units = "".join(
        f'<tu tuid="{n}" datatype="Text">\n<prop type="score-bicleaner">0.9</prop>\n'
        f"{variant(src, pair.src, pair.doc)}{variant(tgt, pair.tgt, pair.doc)}</tu>\n"
        for n, pair in enumerate(pairs)
    )
    return f'<tmx version="1.4">\n<header srclang="en"/>\n<body>\n{units}</body>\n</tmx>\n'
