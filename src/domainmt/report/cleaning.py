"""What reading and cleaning dropped."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from domainmt.corpus.cleaning import Cleaning
from domainmt.corpus.table import read_batches
from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet

_EXAMPLES = 3
_MAX_FILES = 25


def cleaning_section(
    imported: Mapping[str, Mapping[str, Any]],
    prepared: Mapping[str, Any],
    dropped: Path,
    cleaning: Cleaning,
) -> Section:
    """`imported` has the tally of each part that was read, and `prepared` the counts after that."""
    reasons = _reasons(cleaning)
    counts = {rule: count for rule, count in prepared["dropped"].items() if count}
    fates: list[list[Cell]] = [
        [fate, reason, Number(count), Number(100 * count / prepared["read"], ".1f")]
        for fate, reason, count in (
            *((part, "kept", size["pairs"]) for part, size in prepared["parts"].items()),
            *((rule, f"dropped: {reasons[rule]}", count) for rule, count in counts.items()),
        )
    ]
    files = [
        (name if part == "train" else f"{name}, as {part}", counts)
        for part, tally in imported.items()
        for name, counts in tally["files"].items()
    ]
    passed_over = [item for tally in imported.values() for item in tally["passed_over"].items()]
    sheets = {
        "cleaning": Sheet(
            "What became of each pair.", ("Part or rule", "Outcome", "Pairs", "Percent"), fates
        ),
        "files": _files(files, passed_over),
    }
    values = {
        "prepared": prepared,
        "files": len(files),
        "skipped": sum(tally["read"] - tally["kept"] for tally in imported.values()),
        "reasons": reasons,
        "examples": _examples(dropped, {rule: n for rule, n in counts.items() if rule != "cap"}),
    }
    return Section("cleaning", "Data", values, sheets)


def _reasons(cleaning: Cleaning) -> dict[str, str]:
    return {
        "empty": "a side has no text",
        "too_long": f"a side has over {cleaning.max_tokens} tokens",
        "length_ratio": f"one side is at least {cleaning.max_ratio:g} times as long as the other",
        "non_alphabetic": f"over {cleaning.max_non_alphabetic:.0%} of a side is not letters",
        "wrong_language": "a side is in another language",
        "conflicting": "it is an unlikely one of its source's many translations",
        "misaligned": "its sides go together no better than those of shuffled pairs",
        "overlap": "its source text is in another part",
        "cap": "its part was full",
    }


def _files(files: list[tuple[str, Any]], passed_over: list[tuple[str, str]]) -> Sheet:
    largest = sorted(files, key=lambda item: -item[1]["read"])[:_MAX_FILES]
    rows: list[list[Cell]] = [
        [name, Number(own["kept"]), ", ".join(f"{n:,} {why}" for why, n in own["skipped"].items())]
        for name, own in largest
    ]
    rows += [[name, Number(0), reason] for name, reason in passed_over[:_MAX_FILES]]
    unlisted = len(files) + len(passed_over) - len(rows)
    caption = "The files, largest first." + f" {unlisted:,} more are not listed." * bool(unlisted)
    return Sheet(caption, ("File", "Pairs", "Skipped"), rows)


def _examples(dropped: Path, counts: Mapping[str, int]) -> dict[str, list[dict[str, str]]]:
    """The first few pairs that each rule dropped."""
    examples: dict[str, list[dict[str, str]]] = {rule: [] for rule in counts}
    for batch in read_batches(dropped, ["src", "tgt", "rule"]):
        lacking = [rule for rule, n in counts.items() if len(examples[rule]) < min(n, _EXAMPLES)]
        if not lacking:
            break
        for rule in lacking:
            own = batch.filter(pc.field("rule") == rule)
            examples[rule] += own.slice(0, _EXAMPLES - len(examples[rule])).to_pylist()
    return examples
