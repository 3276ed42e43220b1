"""DeepL's API for text, and the calls that its clients make at start."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal
from xml.parsers import expat

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BeforeValidator

from domainmt.formats.documents.fragments import Fragment
from domainmt.formats.documents.html import Dialect
from domainmt.serving.protocols import translating
from domainmt.serving.protocols.languages import codes_of, name_of
from domainmt.serving.protocols.parameters import Given, Parameters, reading
from domainmt.serving.schema import Listed, Tag, Text
from domainmt.serving.service import Service
from domainmt.text.languages import language_tag
from domainmt.text.markup import find_markup
from domainmt.text.sentences import split_sentences

_NO_LIMIT = 10**12  # characters
# DeepL's own clients refuse these targets without a region.
_REGIONS = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}
_PROLOG = re.compile(r"\ufeff?(?:\s*+(?:<\?[^<>]*+>|<!--[^<>]*+>|<!DOCTYPE[^<>\[]*+>))*+")
_LINE_BREAK = re.compile(r"(?<=\S)[ \t]*+[\r\n]\s*+(?=\S)")


def _names(given: list[str]) -> list[str]:
    return [name.strip().lower() for names in given for name in names.split(",")]


_Names = Annotated[Listed, AfterValidator(_names)]


class _Query(Parameters):
    text: Listed
    target_lang: Tag
    source_lang: Tag | None = None
    context: Text = ""
    split_sentences: Annotated[Literal["0", "1", "nonewlines"], BeforeValidator(str)] | None = None
    tag_handling: Literal["xml", "html"] | None = None
    ignore_tags: _Names = []  # noqa: RUF012  (pydantic copies them)
    splitting_tags: _Names = []  # noqa: RUF012
    non_splitting_tags: _Names = []  # noqa: RUF012
    outline_detection: bool = True
    show_billed_characters: bool = False
    # These state only a preference, or choose between things of which we have one.
    formality: Literal["default", "prefer_more", "prefer_less"] = "default"
    model_type: Literal["latency_optimized", "quality_optimized", "prefer_quality_optimized"] = (
        "latency_optimized"
    )
    tag_handling_version: Literal["v1", "v2"] = "v2"
    preserve_formatting: bool = True
    enable_beta_languages: bool = False

    def order(self, src: str) -> translating.Order:
        """`src` is the server's own."""
        texts, dialect = self.text, None
        split = self.split_sentences or ("nonewlines" if self.tag_handling == "html" else "1")
        if self.tag_handling:
            is_xml = self.tag_handling == "xml"
            elements = {name for text in texts for name in _elements(text)} if is_xml else set()
            joining = {*self.non_splitting_tags, *(() if self.outline_detection else elements)}
            dialect = Dialect(
                is_xml=is_xml,
                ignored=set(self.ignore_tags),
                splitting=set(self.splitting_tags),
                joining=joining,
                keeps_lines=split == "1",
            )
        elif split != "1":
            texts = [_LINE_BREAK.sub(" ", text) for text in texts]
        if split == "0":
            for text in texts:
                _check_one_sentence(Fragment(text, dialect).texts if dialect else [text], src)
        return translating.Order(texts, self.source_lang, self.target_lang, dialect, self.context)


def _elements(xml: str) -> set[str]:
    """Their names. It may have text at the top, several roots, and entities such as `&nbsp;`."""
    names: set[str] = set()
    parser = expat.ParserCreate()
    parser.UseForeignDTD(True)  # which is never read
    parser.StartElementHandler = lambda name, _: names.add(name.lower())
    try:
        parser.Parse(f"<_>{_PROLOG.sub('', xml, 1)}</_>", True)
    except expat.ExpatError as error:
        cause = f"Tag handling parsing failed: {expat.ErrorString(error.code)}."
        raise HTTPException(422, f"{cause} Send well-formed XML, or use 'html'.") from None
    return names


def _check_one_sentence(passages: Sequence[str], src: str) -> None:
    if any(len(split_sentences(each, src, find_markup(each))[1::2]) > 1 for each in passages):
        cause = "split_sentences=0 is not supported for a text of several sentences."
        raise HTTPException(422, f"{cause} Use 'nonewlines'.")


def router(service: Service, token: str | None) -> APIRouter:
    keyed = Depends(reading("auth_key", token, service.limits.segments))
    api = APIRouter(dependencies=[keyed], include_in_schema=False)
    characters = 0

    def codes(is_target: bool) -> list[str]:
        if not is_target:
            return list({language_tag(each.src).partition("-")[0]: 0 for each in service.models})
        own = [code for each in service.models for code in codes_of(each.tgt)]
        regional = [code for each in service.models for code in _REGIONS.get(each.tgt, ())]
        return list(dict.fromkeys([*own, *regional]))

    @api.post("/v2/translate")
    async def translate(given: Given, request: Request, response: Response) -> dict[str, Any]:
        nonlocal characters
        query = _Query.of(given)
        order = await run_in_threadpool(query.order, service.models[0].src)
        result = await translating.translate(service, order, request)
        response.headers.update(result.headers)
        characters += sum(map(len, query.text))
        detected = result.src.partition("-")[0].upper()
        translations = [
            {"detected_source_language": detected, "text": text}
            | ({"billed_characters": len(source)} if query.show_billed_characters else {})
            for source, text in zip(query.text, result.texts, strict=True)
        ]
        return {"translations": translations}

    @api.api_route("/v2/languages", methods=["GET", "POST"])
    async def languages(given: Given) -> list[dict[str, Any]]:
        if (kind := given.get("type", "source")) not in ("source", "target"):
            raise HTTPException(422, "type: Input should be 'source' or 'target'.")
        return [
            {"language": code.upper(), "name": name_of(code), "supports_formality": False}
            for code in codes(kind == "target")
        ]

    @api.get("/v3/languages")
    async def languages_for(given: Given) -> list[dict[str, Any]]:
        """None has glossaries or rephrasing, so that clients do not try those."""
        if given.get("resource") != "translate_text":
            return []
        sources, targets = codes(False), codes(True)
        return [
            {
                "lang": code,
                "name": name_of(code),
                "status": "stable",
                "usable_as_source": code in sources,
                "usable_as_target": code in targets,
                "features": {"tag_handling": {"status": "stable"}},
            }
            for code in dict.fromkeys([*sources, *targets])
        ]

    @api.api_route("/v2/usage", methods=["GET", "POST"])
    async def usage() -> dict[str, int]:
        return {"character_count": characters, "character_limit": _NO_LIMIT}

    @api.get("/v2/glossary-language-pairs")
    async def glossary_languages() -> dict[str, list[str]]:
        return {"supported_languages": []}

    @api.api_route("/v2/glossaries", methods=["GET", "POST"])
    @api.api_route("/v3/glossaries", methods=["GET", "POST"])
    async def glossaries(request: Request) -> dict[str, list[str]]:
        if request.method == "POST":
            raise HTTPException(422, "Clients cannot make glossaries. Use `serve --glossary`.")
        return {"glossaries": []}

    return api
