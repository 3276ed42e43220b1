from dataclasses import replace

from domainmt.domains.router import Router
from domainmt.pipeline import paths
from tests.report import runs


def test_what_auto_went_by_is_plotted(tmp_path):
    params = runs.finish_run(tmp_path, runs.corpus())
    folder = tmp_path / paths.CLUSTERS / "routed-sentence" / "router"
    criteria = {"k": [(2, 0.3), (3, 0.6), (4, 0.5)], "layer": [(3, 0.6), (4, 0.7)]}
    replace(Router.load(folder), criteria=criteria).save(folder)
    page = runs.write_report(tmp_path, params).read_text(encoding="utf-8")

    assert "Chosen: k 3: modularity by k" in page
    assert "Chosen: layer 4: agreement by layer" in page
