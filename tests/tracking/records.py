"""What stages would record, without the stages."""

from contextlib import nullcontext
from unittest import mock

from domainmt.engines.settings import Decoding
from domainmt.storage import write_text
from domainmt.tracking.runs import Pipeline, stage_run

SYSTEM = "routed-sentence"
TAGS = {"mlflow.source.git.commit": "c0ffee", "git.changed": "params.yaml\ndata.dvc"}


def stage(store, name, last=False):
    pipeline = Pipeline(store.root, store.name, "run", {"cluster": {"k": 4}}, TAGS)
    return stage_run(pipeline, name, {"data": "feed.dir"}, last)


def record_candidate(store, bleu, adopt=None):
    """A pipeline's last stage, with a folder that stands for its ensemble."""
    write_text(store.root / "ensemble" / "score", str(bleu))
    write_text(store.root / "dev.jsonl", '{"text": "Hallo"}\n')
    own = mock.patch("domainmt.tracking.provenance.pipeline_id", lambda: str(bleu))
    with nullcontext() if adopt else own, stage(store, "register") as run:
        scores = {"evaluate": {"dev": {SYSTEM: {"bleu": bleu}}}}
        for name, figures in (scores | (adopt or {})).items():
            run.parent.adopt(name, {"data": "feed.dir"}, figures)
        run.parent.log_ensembles({SYSTEM: store.root / "ensemble"}, Decoding())
        run.parent.log_files(store.root / "dev.jsonl", f"translations/{SYSTEM}")
        run.parent.set_tags({"dev": "dev"})
