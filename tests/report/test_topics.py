import re
from contextlib import chdir
from unittest import mock

import pytest

from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.stages import topics
from domainmt.report.page import PAGE, write_report
from domainmt.report.topics import topics_section
from domainmt.storage import read_json
from domainmt.topics.model import Summary, Topic
from tests.report import runs


def test_the_stages_topics_reach_mlflow_and_the_report(untrained, tmp_path):
    settings = {"models": ["etm"], "k": 3, "dimensions": 8, "hidden": 16, "epochs": 3}
    params = runs.finish_run(tmp_path, runs.corpus(), changes={"topics": settings})
    backbone, run = untrained("t5"), mock.Mock()
    with chdir(tmp_path):
        backbone.save(backbone.load_model(), paths.BACKBONE)
        metrics = topics.run(Context("topics@etm", params, run, tmp_path))
    page = runs.write_report(tmp_path, params).read_text(encoding="utf-8")

    shown = re.findall('<td class="keywords">(.*)</td>', page)
    known = {frozenset(topic.split()) for topic in runs.TOPICS}
    assert {frozenset(re.sub("<.*?>", "", cell).split()) for cell in shown} == known
    coherence = re.search(r"Coherence</dt><dd>(\S+)", page)[1]
    assert float(coherence) == pytest.approx(metrics["coherence"], abs=1e-3)
    assert "nearly all the same" not in page
    assert [call.kwargs["step"] for call in run.log_metrics.call_args_list] == [1, 2, 3]
    logged = read_json(run.log_files.call_args.args[0])["data"]
    assert {frozenset(row[3].replace("▁", "").split()[:10]) for row in logged} == known


def test_subwords_stay_text_and_topics_that_are_all_alike_are_pointed_out(tmp_path):
    alike = [Topic(["▁<b>", "ing", "医生"], 1 / 20, -0.1)] * 20
    write_report(tmp_path / "out", "", [], [topics_section(Summary(alike, 0.05, [9.0], 99, 99))])
    page = (tmp_path / "out" / PAGE).read_text(encoding="utf-8")

    assert page.count("<bdi>&lt;b&gt;</bdi> <bdi>…ing</bdi> <bdi>医生</bdi>") == 20
    assert "8 more" in page and "nearly all the same" in page
