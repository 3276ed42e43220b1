from dataclasses import replace

import pytest
import torch
import transformers

from domainmt.errors import InputError
from domainmt.models import scratch
from domainmt.models.backbone import Backbone
from domainmt.models.transformer import sinusoids
from domainmt.storage import digest
from domainmt.text.pair import Pair
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe
from tests.tiny import ARCHITECTURE, KNOWN, corpus


def create(folder, pairs=KNOWN, **changes):
    return scratch.create_backbone(pairs, "en", "de", replace(ARCHITECTURE, **changes), folder)


def test_the_same_text_and_seed_give_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "_MAX_PAIRS", 50)
    for name, seed in (("first", 0), ("again", 0), ("other", 1)):
        create(tmp_path / name, corpus(), seed=seed)
    assert digest(tmp_path / "first") == digest(tmp_path / "again") != digest(tmp_path / "other")


def test_a_large_corpus_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr(scratch, "_MAX_PAIRS", 40)
    pairs = (Pair(f"line {number}", "Zeile", None, None) for number in range(1000))
    numbers = [int(line[5:]) for line in scratch._sample(pairs, 0) if line != "Zeile"]
    assert len(numbers) == 40
    assert {number // 250 for number in numbers} == {0, 1, 2, 3}


def test_the_vocabulary_fits_the_text(tmp_path, caplog):
    assert create(tmp_path / "full", corpus(), vocabulary=90).config.vocab_size == 90
    assert not caplog.text
    assert create(tmp_path / "roomy", vocabulary=32000).config.vocab_size < 200
    assert "not of 32000" in caplog.text
    with pytest.raises(InputError, match=r"cannot hold the text's \d+ characters"):
        create(tmp_path / "tight", vocabulary=16)


def test_markers_can_be_written_though_the_text_has_none(untrained):
    codec, text = untrained("scratch").codec, "[1] Arzt[23] [4567890]"
    assert codec.decode(codec.encode_target([text])) == [text]


def test_weights_start_as_fairseqs_do(untrained):
    model, width = untrained("scratch").load_model(), ARCHITECTURE.width
    layer, embeddings = model.get_decoder().layers[1], model.get_encoder().embed_tokens.weight
    spreads = {
        embeddings: width**-0.5,
        layer.encoder_attn.q_proj.weight: (2 * width) ** -0.5,
        layer.self_attn.out_proj.weight: width**-0.5,
        layer.fc1.weight: (3 * width) ** -0.5,
    }
    for weight, spread in spreads.items():
        assert weight.std().item() == pytest.approx(spread, rel=0.05)
    assert embeddings is model.lm_head.weight
    assert not embeddings[model.config.pad_token_id].any()


def test_training_moves_the_start_token_and_keeps_the_positions(untrained, trained):
    before, after = (
        transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone.location).get_decoder()
        for backbone in (untrained("scratch"), trained("scratch"))
    )
    start = after.config.decoder_start_token_id
    assert not torch.equal(after.embed_tokens.weight[start], before.embed_tokens.weight[start])
    assert torch.equal(after.embed_positions.weight, sinusoids(512, ARCHITECTURE.width)[2:])


def test_a_trained_model_takes_lora_experts(trained):
    backbone = trained("scratch")
    examples = Examples.encode(corpus(2, seed=1), backbone.codec)
    result = train(backbone, examples, examples, Recipe(), 8)
    assert result.best.dev_loss < result.checks[0].dev_loss - 0.1


def test_a_copy_that_lost_its_positions_is_refused(untrained, tmp_path):
    backbone = untrained("scratch")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone.location)
    backbone.save(model, tmp_path / "copy")
    with pytest.raises(InputError, match="table of positions"):
        Backbone.open(tmp_path / "copy").load_model()
