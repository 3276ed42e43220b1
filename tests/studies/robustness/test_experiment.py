from dataclasses import replace

import pytest

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.models.scratch import create_like
from domainmt.studies.robustness import model_store as module
from domainmt.studies.robustness.design import PLAIN, Design
from domainmt.studies.robustness.domains import Domains
from domainmt.studies.robustness.experiment import run_experiment
from domainmt.studies.robustness.model_store import ModelStore
from domainmt.training.recipe import Recipe
from tests import tiny

PARTS = tiny.corpus(3, seed=1), tiny.corpus(1, seed=2), tiny.KNOWN
FULL = Recipe(method="full", rate=2e-3, epochs=2, checks_per_epoch=1, dropout=0.0)
DESIGN = Design(("backbone", "ft"), ("ft",), max_train=6, max_test=3, full=FULL)


def make_workshop(backbone, folder, design=DESIGN):
    domains, decoding = Domains.cut(*PARTS, design), Decoding(beam=1, engine="torch")
    return ModelStore(folder, {"backbone": backbone}, domains, design, tiny.ARCHITECTURE, decoding)


def test_a_model_sees_only_its_domains_and_a_second_run_repeats_no_work(
    trained, tmp_path, monkeypatch
):
    backbone, seen, train = trained("marian"), [], module.train

    def watched(backbone, examples, dev, *rest, **options):
        sources = [ids for own in (examples, dev) for ids, _ in own.pairs()]
        words = set(" ".join(backbone.codec.decode(sources)).split())
        seen.append([n for n, own in tiny.WORDS.items() if any(f"{w}:" in own for w in words)])
        return train(backbone, examples, dev, *rest, **options)

    monkeypatch.setattr(module, "train", watched)
    outputs = run_experiment(make_workshop(backbone, tmp_path))

    assert seen == [
        *(["clinic"], ["shop"], ["woods"]),
        *(["shop", "woods"], ["clinic", "woods"], ["clinic", "shop"]),
    ]
    references = [[p.tgt for p in tiny.KNOWN[first : first + 3]] for first in (0, 4, 8)]
    assert outputs.grids["backbone"] == [references] * 3

    monkeypatch.setattr(module, "open_engine", None)
    assert run_experiment(make_workshop(backbone, tmp_path)) == outputs
    assert len(seen) == 6
    changed = replace(DESIGN, full=replace(FULL, seed=1))
    make_workshop(backbone, tmp_path, changed).train(PLAIN, ["shop"])
    assert len(seen) == 7


def test_labels_merge_and_several_domains_share_the_cap_of_one():
    domains = Domains.cut(*PARTS, replace(DESIGN, merge={"town": ("clinic", "shop")}))
    labels = [pair.label for pair in domains.pairs("train", domains.names)]

    assert domains.names == ("town", "woods")
    assert (len(labels), labels.count("woods")) == (6, 3)


def test_too_few_domains_are_refused_before_any_training(untrained, tmp_path):
    with pytest.raises(InputError, match="this corpus has 1"):
        Domains.cut(PARTS[0], PARTS[1][:4], PARTS[2], DESIGN)
    design = replace(DESIGN, systems=("ft", "robust"), merge={"town": ("clinic", "shop")})
    with pytest.raises(InputError, match="robust chooses its setting on other domains"):
        run_experiment(make_workshop(untrained("t5"), tmp_path, design))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("family", ["t5", "mbart25", "scratch"])
def test_random_init_keeps_the_family_and_the_tokens_at_another_size(family, untrained, tmp_path):
    backbone, size = untrained(family), replace(tiny.ARCHITECTURE, width=16, decoder_layers=1)
    new = create_like(backbone, tmp_path / "new", 0, size)
    model = new.load_model()

    assert (new.config.model_type, new.config.d_model) == (backbone.config.model_type, 16)
    assert len(model.get_decoder().block if family == "t5" else model.get_decoder().layers) == 1
    assert new.codec.encode_source(["tree"]) == backbone.codec.encode_source(["tree"])
