from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from domainmt.engines.base import Search
from domainmt.engines.choice import open_engine
from domainmt.engines.pytorch import TorchEngine
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.fusion import Fusion
from domainmt.models.padding import pad_rows
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe
from tests import tiny

FAMILIES = ("t5", "marian", "mbart25", "scratch")
TEXTS = ["doctor tablet dose patient blood fever.", "tree.", "order ticket river."]


def logits(model, codec, texts, target="Arzt Baum Karte Fluss"):
    ids, mask = pad_rows(codec.encode_source(texts), codec.pad, "cpu")
    written = [*codec.framing.decoder_start, *codec.pieces([target])[0]]
    with torch.no_grad():
        return model(ids, mask, decoder_input_ids=torch.tensor([written] * len(texts))).logits


@pytest.mark.parametrize("family", FAMILIES)
def test_an_untrained_fusion_changes_nothing(family, untrained):
    backbone = untrained(family)
    fused = tiny.fused_model(backbone, decoder=True, size=0)
    expected = logits(backbone.load_model(), backbone.codec, TEXTS)
    assert torch.equal(logits(fused, backbone.codec, TEXTS), expected)


@pytest.mark.parametrize("family", ["t5", "mbart25"])
def test_the_mean_is_over_known_words_and_not_task_padding_or_special_tokens(family, untrained):
    backbone = untrained(family)
    codec, model = backbone.codec, backbone.load_model()
    (tree,), (river,), (bird,) = codec.pieces(["tree", "river", "bird"])
    frame = sorted({*codec.framing.task, *codec.framing.after, codec.pad})
    vectors = torch.tensor([[1.0, 0], [0, 3], *[[50, 50]] * len(frame)])
    projection = torch.eye(model.config.d_model, 2)
    Fusion(torch.tensor([tree, river, *frame]), vectors, {"encoder": projection}).attach(
        model, codec
    )

    ids, _ = pad_rows(
        codec.encode_source(["tree river bird river", "tree", "bird"]), codec.pad, "cpu"
    )
    embed = model.get_encoder().embed_tokens
    added = (embed(ids) - embed.forward(ids))[:, :, :2]

    assert bird in ids[0]
    means = torch.tensor([[1 / 3, 2], [1, 0], [0, 0]])
    torch.testing.assert_close(added, means[:, None].expand_as(added))


@pytest.mark.parametrize("family", FAMILIES)
def test_padding_and_batch_order_change_no_output(family, untrained):
    backbone = untrained(family)
    model, codec = tiny.fused_model(backbone, decoder=True), backbone.codec
    alone = torch.cat([logits(model, codec, [text]) for text in TEXTS])

    assert not torch.allclose(alone, logits(backbone.load_model(), codec, TEXTS), atol=1e-3)
    torch.testing.assert_close(logits(model, codec, TEXTS), alone, atol=1e-4, rtol=0)
    torch.testing.assert_close(logits(model, codec, TEXTS[::-1]).flip(0), alone, atol=1e-4, rtol=0)


def test_the_decoder_sees_no_future(untrained):
    backbone = untrained("marian")
    model = tiny.fused_model(backbone, decoder=True)
    one, other = (logits(model, backbone.codec, TEXTS, f"Arzt {end}") for end in ("Baum", "Karte"))
    torch.testing.assert_close(one[:, :2], other[:, :2])


@pytest.mark.parametrize("family", ["t5", "mbart50"])
def test_beam_search_with_its_cache_scores_as_training_does(family, untrained):
    backbone = untrained(family)
    model, codec = tiny.fused_model(backbone, decoder=True), backbone.codec
    ids, mask = pad_rows(codec.encode_source(TEXTS), codec.pad, "cpu")
    start = torch.tensor([codec.framing.decoder_start] * len(TEXTS))
    model.generation_config = transformers.GenerationConfig()
    settings = transformers.GenerationConfig(
        num_beams=3,
        max_new_tokens=6,
        length_penalty=0.0,
        suppress_tokens=codec.tokenizer.all_special_ids,
        decoder_start_token_id=int(start[0, 0]),
        output_scores=True,
        return_dict_in_generate=True,
    )
    found = model.generate(
        ids, attention_mask=mask.long(), decoder_input_ids=start, generation_config=settings
    )

    forced = model(ids, mask, decoder_input_ids=found.sequences[:, :-1]).logits.log_softmax(2)
    totals = forced.gather(2, found.sequences[:, 1:, None])[:, -6:].sum((1, 2))
    torch.testing.assert_close(found.sequences_scores, totals, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("family", "method"), [("t5", "lora"), ("mbart25", "full"), ("scratch", "full")]
)
def test_the_projection_learns_and_the_table_stays_frozen(family, method, untrained, tmp_path):
    plain = untrained(family)
    plain.save(tiny.fused_model(plain, decoder=True, size=0), tmp_path / "start")
    backbone, recipe = Backbone.open(tmp_path / "start"), Recipe(method=method)
    examples, dev = (Examples.encode(pairs, plain.codec) for pairs in (tiny.KNOWN, []))
    tuning = train(backbone, examples, dev, recipe, 3).tuning
    model = tuning.apply(backbone.load_model())
    backbone.save(model, tmp_path / "end")
    loaded = Backbone.open(tmp_path / "end").load_model()

    assert {name for name in tuning.tensors if "fusion" in name} == {
        "fusion.encoder",
        "fusion.decoder",
    }
    assert loaded.fusion.encoder.any() and loaded.fusion.decoder.any()
    assert torch.equal(loaded.fusion.vectors, backbone.load_model().fusion.vectors)
    assert torch.equal(logits(loaded, plain.codec, TEXTS), logits(model, plain.codec, TEXTS))
    kind = transformers.AutoModelForSeq2SeqLM
    assert not kind.from_pretrained(tmp_path / "end", output_loading_info=True)[1][
        "unexpected_keys"
    ]


@pytest.mark.parametrize("decoder", [False, True])
def test_the_default_engine_keeps_the_fusion(decoder, trained, tmp_path):
    plain = trained("marian")
    plain.save(tiny.fused_model(plain, decoder, size=2), tmp_path / "fused")
    backbone, codec = Backbone.open(tmp_path / "fused"), plain.codec
    sources = codec.encode_source([pair.src for pair in tiny.KNOWN])
    engines = (
        open_engine(Tuned(backbone), f"fused-{decoder}", "auto"),
        TorchEngine(backbone.load_model(), codec),
        TorchEngine(plain.load_model(), codec),
    )
    found, fused, unfused = ([each[:1] for each in e.search(sources, Search(2))] for e in engines)

    def agreement(other):
        return np.mean([one == two for one, two in zip(found, other, strict=True)])

    assert agreement(fused) > 0.8 > 0.5 > agreement(unfused)  # 8 bits may flip a close choice


def test_lost_fusion_weights_are_named(untrained, tmp_path):
    plain = untrained("t5")
    plain.save(tiny.fused_model(plain), tmp_path / "fused")
    (tmp_path / "fused" / "fusion.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"fusion.safetensors: it is missing or damaged"):
        replace(plain, location=str(tmp_path / "fused")).load_model()
