from dataclasses import fields, is_dataclass

import pytest

from domainmt.errors import InputError
from domainmt.pipeline.params import load_params
from domainmt.pipeline.settings import read_yaml
from tests.projects import CHECKOUT

PARAMS = CHECKOUT / "params.yaml"


def changed(tmp_path, old, new):
    text = PARAMS.read_text()
    file = tmp_path / "params.yaml"
    file.write_text(text.replace(old, new, 1))
    return file, text[: text.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("restarts:", "restart:", "no setting 'cluster.restart'. Did you mean 'restarts'?"),
        ("decode:", "decoding:", "no setting 'decoding'. Did you mean 'decode'?"),
        ("method: lora", "method: LoRa", "baseline.method cannot be 'LoRa'. Did you mean 'lora'?"),
        ("routed-document-memory]", "routed]", "systems cannot be 'routed'. Did you mean 'routed-"),
        ("routed-document-memory]", "oracle-k3]", "systems cannot be 'oracle-k3'"),
        ("routed-document-memory]", "random-k0]", "may end in a k of their own"),
        ("models: []", "models: [last]", "layers.models cannot be 'last'. Did you mean"),
        ("k: 4", "k: four", "cluster.k cannot be 'four'. It must be a valid integer, or 'auto'."),
        ("beam: 5", "beam: 0", "decode.beam cannot be 0. It must be greater than or equal to 1."),
        ("beam: 5", "beam: 2.5", "decode.beam cannot be 2.5"),
        ("beam: 5", "beam: true", "decode.beam cannot be True"),
        ("epochs: 1", "epochs: .inf", "baseline.epochs cannot be inf"),
        ("train: [data]", "train: data", "It must be a list, such as [data]."),
        ("noise: {share", "noise: {shar", "no setting 'denoise.noise.shar'. Did you mean 'share'?"),
        ("names: {}", "names: {1: [a]}", "cluster.names cannot be ['a']"),
        ("embed:\n  layer: 4", "embed: 4", "embed cannot be 4. It must hold the settings layer."),
        ("rank: 16", "rank: 16: 3", "not valid YAML"),
    ],
)
def test_a_fault_is_named_with_its_line_and_the_nearest_choice(tmp_path, old, new, message):
    file, line = changed(tmp_path, old, new)
    with pytest.raises(InputError) as error:
        load_params(file)
    assert message in str(error.value)
    assert error.value.line == line


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("against: concat-cont", "against: oracle", "'oracle', which is not in systems"),
        ("k: 4", "k: 0", "k cannot be 0. It must be at least 1"),
        ("[backbone,", "[concat,", "twice"),
        ("dev: []", "dev: [../dev.tsv]", "outside data/"),
        ("tgt: de", "tgt: germn", "'germn' is not a language"),
        ("  src: en\n", "", "'languages.src' is missing"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_params(changed(tmp_path, old, new)[0])


def test_norwegian_is_a_language_and_not_false(tmp_path):
    assert load_params(changed(tmp_path, "tgt: de", "tgt: no")[0]).languages.tgt == "no"


def test_every_setting_is_in_params_yaml_and_in_the_manual():
    params, tree = load_params(PARAMS), read_yaml(PARAMS)
    manual = (CHECKOUT / "docs" / "params.md").read_text()
    for name, section in vars(params).items():
        keys = {field.name for field in fields(section)} if is_dataclass(section) else set()
        assert not keys or keys == set(tree[name])
        assert [key for key in {name, *keys} if f"{key}`" not in manual] == []
