import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF

from domainmt.evaluation.metrics import Scorer, bleu_metric, scores_of

PIECES = [*"aab12.,- \t\n\xa0(字😀", " ", " a b ", "&amp;", "<skipped>"]
LINE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=60)
@given(st.lists(st.tuples(LINE, LINE), min_size=1, max_size=5), st.sampled_from([None, "zh", "ja"]))
def test_scores_of_summed_counts_are_sacrebleus(lines, language):
    references = [first + second for first, second in lines]
    outputs = [second + first[:4] for first, second in lines]
    found = Scorer(references, language).statistics(outputs)

    for name, peer in (("bleu", bleu_metric(language)), ("chrf", CHRF())):
        texts = [([own], [[other]]) for own, other in zip(outputs, references, strict=True)]
        wanted = [peer.corpus_score(*each).score for each in (*texts, (outputs, [references]))]
        counts = np.vstack([found[name], found[name].sum(0)])
        assert scores_of(name, counts) == pytest.approx(wanted)
