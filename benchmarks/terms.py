"""A glossary's terms, steered beside pasted, on the strings of the next release that have any.

The glossary is the old releases' one-word nouns. A string is used if its reference has the terms.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex
from releases import next_release
from reporting import Figure, report
from sacrebleu import corpus_bleu

from domainmt.memory.store import Store
from domainmt.models.backbone import Backbone
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.glossary import Glossary
from domainmt.translation.inflection import count_forms
from domainmt.translation.safeguards import translate_safely
from domainmt.translation.translator import Translator


def nouns(pairs: Sequence[Pair]) -> Glossary:
    """In the singular. A German noun is told by its capital within a sentence."""
    inside = {word for pair in pairs for word in regex.findall(r"(?<=\p{Ll} )\p{Lu}\w+", pair.tgt)}
    found = defaultdict[str, Counter[str]](Counter)
    for src, tgt, *_ in pairs:
        if regex.fullmatch(r"[A-Z][a-z]{3,}(?<!s)", src) and tgt in inside and tgt != src:
            found[src.lower()][tgt] += 1
    return Glossary({term: targets.most_common(1)[0][0] for term, targets in found.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--memory", action="store_true", help="With the old releases as memory.")
    parser.add_argument("--json", action="store_true")
    options, parts = parser.parse_args(), next_release()
    glossary, pairs, wanted = nouns(parts["memory"]), [], []
    for pair in parts[options.part]:
        terms = [term.span.text for term in glossary.terms_in(pair.src, 0, len(pair.src), "en")]
        if terms and all(count_forms(term, pair.tgt) for term in terms):
            pairs.append(pair)
            wanted.append(terms)

    ensemble, sources = Ensemble.of(Backbone(options.model, "en", "de")), [p.src for p in pairs]
    memory = Store.of(parts["memory"]) if options.memory else None
    steering = Translator(ensemble, glossary=glossary, memory=memory)
    steering.warm()
    plain = Translator(ensemble, memory=memory)
    plain.decoders = steering.decoders
    usual = sources, plain.decoders.get(None, plain.memory), Masker.of(ensemble.backbone.codec)
    systems = {
        "no glossary": translate_safely(*usual, "en", "de"),
        "pasted": translate_safely(*usual, "en", "de", glossary.find),
        "steered": list(steering.translate(map(Segment, sources))),
    }
    figures = [Figure("strings", len(pairs)), Figure("terms", sum(map(len, wanted)))]
    for name, translations in systems.items():
        texts = [each.text for each in translations]
        kept = [count_forms(t, x) > 0 for x, own in zip(texts, wanted, strict=True) for t in own]
        figures += [
            Figure(f"{name}: BLEU", corpus_bleu(texts, [[pair.tgt for pair in pairs]]).score),
            Figure(f"{name}: percent of terms kept", 100 * sum(kept) / len(kept)),
            Figure(f"{name}: flagged `term`", sum("term" in each.flags for each in translations)),
        ]
    report(figures, options.json)


if __name__ == "__main__":
    main()
