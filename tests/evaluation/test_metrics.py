import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF

from domainmt.evaluation.metrics import Scorer, bleu_metric

PIECES = [*"aab12.,- \t\n\xa0(字😀", " ", " a b ", "&amp;", "<skipped>"]
LINE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=150)
@given(st.lists(st.tuples(LINE, LINE), min_size=1, max_size=5), st.sampled_from([None, "zh", "ja"]))
def test_counts_and_scores_are_sacrebleus(lines, language):
    references = [first + second for first, second in lines]
    outputs = [second + first[:4] for first, second in lines]
    found = Scorer(references, language).statistics(outputs)

    for name, peer in (("bleu", bleu_metric(language)), ("chrf", CHRF())):
        counts = peer._extract_corpus_statistics(outputs, [references])
        assert found[name].tolist() == counts
        counts.append(np.sum(counts, 0).tolist())
        wanted = [peer._compute_score_from_stats(row).score for row in counts]
        assert Scorer.scores(name, np.array(counts)) == pytest.approx(wanted)
