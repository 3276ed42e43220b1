"""What cannot run is refused before anything is trained."""

import pytest

from domainmt.corpus.table import write_table
from domainmt.errors import InputError
from domainmt.pipeline import paths
from domainmt.pipeline.feasibility import check_corpus, check_models, check_recipe
from domainmt.pipeline.params import Params
from domainmt.pipeline.settings import check_settings, overlay, read_yaml
from domainmt.text.pair import Pair
from tests.projects import CHECKOUT

ORACLE = {"systems": ["concat-cont", "oracle"]}
SCRATCH = {"backbone": {"name": "scratch"}, "baseline": {"method": "full"}}


def params(changes):
    tree = read_yaml(CHECKOUT / "params.yaml")
    overlay(tree, {"embed": {"layer": 2}, "systems": ["concat-cont", "routed-sentence"]})
    overlay(tree, changes)
    return check_settings(tree, Params, paths.PARAMS)


def write_corpus(labels):
    """Twelve pairs in three documents."""
    pairs = [Pair("doctor", "Arzt", f"d{n % 3}", labels[n % len(labels)]) for n in range(12)]
    for part in paths.PARTS:
        write_table(pairs, paths.part_table(part))
    write_table([], paths.part_table(paths.GENERAL_DEV))


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("labels", "changes", "message"),
    [
        ("a", ORACLE, "oracle needs at least two labels"),
        ("ab", ORACLE, None),
        ("a", {"cluster": {"k": 13}}, "only 12 sentences"),
        ("a", {"cluster": {"k": 12}}, None),
        ("a", {"systems": ["concat-cont", "routed-document"]}, "only 3 documents"),
        ("a", {"systems": ["concat-cont", "routed-document-k3"]}, None),
        ("ab", {"robustness": {"starts": ["backbone"]}}, "take 3 to 20 labels"),
        ("ab", {"robustness": {"starts": ["backbone"], "systems": ["ft"]}}, None),
        ("abc", {"robustness": {"starts": ["backbone"], "merge": {"a": ["b"]}}}, "has 2"),
    ],
)
def test_the_corpus_must_suit_the_settings(labels, changes, message):
    write_corpus(labels)
    if message:
        with pytest.raises(InputError, match=message):
            check_corpus(params(changes))
    else:
        check_corpus(params(changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"ensemble": {"fallback": "topic"}},
        {"backbone": {"name": "scratch"}},
        SCRATCH | {"ensemble": {"fallback": "backbone"}},
        SCRATCH | {"topics": {"models": ["etm"], "start": "backbone"}},
    ],
)
def test_a_model_that_will_not_exist_is_refused(changes):
    check_recipe(params(SCRATCH))
    with pytest.raises(InputError, match=r"no robust model|only random weights"):
        check_recipe(params(changes))


def test_the_backbone_must_suit_the_settings(untrained):
    backbone = untrained("t5")
    backbone.save(backbone.load_model(), paths.BACKBONE)
    write_corpus("a")
    check_models(params({}))
    outside = {
        "systems": ["concat-cont", "outside-sentence"],
        "outside": {"name": backbone.location},
    }
    for changes, message in [
        ({"embed": {"layer": 3}}, "embed.layer is 3.*from 1 to 2"),
        (outside, "outside.layer is 7"),
        ({"decode": {"engine": "ctranslate2", "copy_penalty": 0.5}}, "no copy penalty"),
    ]:
        with pytest.raises(InputError, match=message):
            check_models(params(changes))
    write_table([Pair("doctor " * 600, "Arzt")], paths.part_table(paths.GENERAL_DEV))
    with pytest.raises(InputError, match="general_dev is too long"):
        check_models(params({}))
