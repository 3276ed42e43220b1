import io

import pytest

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.tmx.reader import read_tmx
from domainmt.formats.xml.characters import allowed_blocks

ENGLISH = '<tuv xml:lang="en"><seg>{}</seg></tuv>'
GERMAN = '<tuv xml:lang="de" creationtool="domainmt" creationid="MT!">{}<seg>{}</seg></tuv>'
PROP = '<prop type="x-domainmt">machine</prop>'
TEXTS = {
    "a\x0bb": "a b",
    "a&#xB;b": "a b",
    "a &#011;b": "a b",
    "e&#x1E;mail": "e-mail",
    "hy\x1fphen&#x001f;&#0;ated\x00": "hyphenated",
    "\x01a\uffff&#xFFFE;&#65535;": "a",
    "a&#xD83D;&#xDE00;&#55357;&#56832;&#xD83D;": "a😀😀",
    "a&#x9;&#x20;&#x1F600;&#x100;&#55000;&amp;#1;": "a\t 😀Ā\ud6d8&#1;",
    "<![CDATA[a>&#1;\x02]]>&#1;": "a>&#1;",
}


def memory(*units):
    return f"<tmx><body>{''.join(f'<tu>{unit}</tu>' for unit in units)}</body></tmx>"


def sources(data):
    source = Source("a.tmx", lambda: io.BytesIO(data))
    return [pair.src for pair in read_tmx(source, Request("en", None))]


def test_a_forbidden_character_costs_no_text():
    assert sources(memory(*map(ENGLISH.format, TEXTS)).encode()) == [*TEXTS.values()]


def test_every_reference_that_xml_forbids_is_passed_over():
    numbers = [*range(9), 11, 12, *range(14, 32), 0xD800, 0xDFFF, 0xFFFE, 0xFFFF]
    units = (ENGLISH.format(f"a&#{number};b&#x{number:x};c") for number in numbers)
    assert set(sources(memory(*units).encode())) == {"abc", "a b c", "a-b-c"}


def test_blocks_may_end_anywhere():
    data = memory(*map(ENGLISH.format, TEXTS)).encode()
    whole = b"".join(block.allowed for block in allowed_blocks([data]))
    for size in range(60, 100):
        blocks = list(allowed_blocks(data[at : at + size] for at in range(0, len(data), size)))
        assert b"".join(block.allowed for block in blocks) == whole
        assert b"".join(block.raw for block in blocks) == data


def test_filling_keeps_every_byte(fill):
    texts = [*TEXTS] * 60  # several blocks

    def file(units):
        return memory(*units).replace("<tu>", '\x0c<tu id="&#2;">&#3;') + "\x1a"

    filled = (ENGLISH.format(text) + GERMAN.format(PROP, "b") for text in texts)
    fill.answers = dict.fromkeys(TEXTS.values(), "b")
    assert fill("a.tmx", file(map(ENGLISH.format, texts))) == file(filled)


def test_utf16_is_not_taken_for_text_with_stray_nuls():
    with pytest.raises(InputError, match="NUL"):
        sources(memory(ENGLISH.format("Řeka")).encode("utf-16-le"))
