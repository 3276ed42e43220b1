"""The topic model: how good it is, and each topic's words."""

import regex

from domainmt.report.charts import Line, line_chart
from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet
from domainmt.text.markup import UNSPACED
from domainmt.topics.model import Summary

_WORD_START = "▁"  # SentencePiece's mark


def topics_section(summary: Summary) -> Section:
    words = [[_readable(word) for word in topic.words] for topic in summary.topics]
    rows: list[list[Cell]] = [
        [str(n), Number(100 * topic.share, ".1f"), Number(topic.coherence, ".3f"), " ".join(own)]
        for n, (topic, own) in enumerate(zip(summary.topics, words, strict=True))
    ]
    header = ("Topic", "Percent", "Coherence", "Subwords")
    sheet = Sheet("The topics, largest first, each with its likeliest subwords.", header, rows)
    curve = Line("held out", 0, list(enumerate(summary.perplexities, 1)))
    chart = line_chart("Training", "epoch", "perplexity", [curve])
    values = {"summary": summary, "words": words, "chart": chart}
    return Section("topics", "Topics", values, {"topics": sheet})


def _readable(subword: str) -> str:
    if subword.startswith(_WORD_START) or regex.match(UNSPACED, subword):
        return subword.removeprefix(_WORD_START)
    return f"…{subword}"
