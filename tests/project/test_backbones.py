import pytest

from domainmt.errors import InputError
from domainmt.project import backbones

OPUS, M2M = "Helsinki-NLP/opus-mt-", "facebook/m2m100_418M"


@pytest.fixture
def hub(monkeypatch):
    """The names that can be fetched."""
    names = set()

    def checked(backbone):
        if backbone.location not in names:
            raise InputError("refused")
        return backbone

    monkeypatch.setattr(backbones, "_checked", checked)
    return names


@pytest.mark.parametrize(
    ("pair", "name"),
    [
        *((f"en {tgt}", M2M) for tgt in ("ja", "ko", "th", "fa")),
        *((f"en {tgt}", f"{OPUS}tc-big-en-gmq") for tgt in ("no", "nb-NO")),
        *((f"en {tgt}", f"{OPUS}tc-base-en-sh") for tgt in ("hr", "sr@latin")),
        ("en sl", f"{OPUS}en-zls"),
        ("en pt_BR", f"{OPUS}tc-big-en-pt"),
        ("el en", f"{OPUS}tc-big-el-en"),
        ("Japanese en", f"{OPUS}ja-en"),
        ("ko ja", M2M),
    ],
)
def test_without_the_hub_only_a_model_that_exists_is_offered(hub, pair, name):
    backbone, fetched = backbones.choose_backbone(*pair.split(), None)
    assert (backbone.location, fetched) == (name, False)


@pytest.mark.parametrize(
    ("pair", "name"), [("de fr", f"{OPUS}de-fr"), ("ko ja", M2M), ("en fj", f"{OPUS}en-fj")]
)
def test_the_hub_says_which_unlisted_pairs_opus_mt_has(hub, pair, name):
    hub |= {name, M2M}
    backbone, fetched = backbones.choose_backbone(*pair.split(), None)
    assert (backbone.location, fetched) == (name, True)


def test_a_pair_with_no_known_model_is_refused(hub):
    with pytest.raises(InputError, match=r"knows no free model.*nllb"):
        backbones.choose_backbone("en", "qu", None)
    with pytest.raises(InputError, match=r"knows no free model.*--model\.$"):
        backbones.choose_backbone("en", "kw", None)
