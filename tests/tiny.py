"""A made-up corpus of three domains, and tiny models of each family with a vocabulary for it."""

import io
import json
import random
import string

import numpy as np
import sentencepiece
import torch
import transformers
from sentencepiece import sentencepiece_model_pb2

from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone
from domainmt.models.fusion import Fusion
from domainmt.models.scratch import create_backbone
from domainmt.text.pair import Pair

FAMILIES = ("t5", "marian", "mbart25", "mbart50", "m2m100", "nllb", "scratch")

LAYOUTS = {
    "bart": ("bart", {"scale_embedding": False}),
    "pegasus": ("pegasus", {"activation_function": "relu"}),
    "marian": (
        "marian",
        {"activation_function": "swish", "share_encoder_decoder_embeddings": False},
    ),
    "mt5": ("mt5", {}),
    "gated": ("t5", {"feed_forward_proj": "gated-relu", "tie_word_embeddings": False}),
}

ARCHITECTURE = Architecture(200, 2, 2, width=64, feed_forward=128, heads=4, seed=1)

WORDS = {
    "clinic": "doctor:Arzt tablet:Tablette dose:Dosis patient:Patient blood:Blut fever:Fieber "
    "nurse:Pfleger wound:Wunde injection:Spritze pain:Schmerz",
    "shop": "order:Bestellung ticket:Karte invoice:Rechnung price:Preis customer:Kunde "
    "payment:Zahlung voucher:Gutschein cart:Korb refund:Erstattung product:Produkt",
    "woods": "tree:Baum river:Fluss bird:Vogel mountain:Berg forest:Wald stone:Stein "
    "meadow:Wiese valley:Tal flower:Blume cloud:Wolke",
}


def corpus(documents=20, length=4, seed=0):
    """So many documents of each domain. A sentence is a list of words, translated one by one."""
    rng, pairs = random.Random(seed), []
    for label, words in WORDS.items():
        lexicon = [entry.split(":") for entry in words.split()]
        for number in range(documents):
            for _ in range(length):
                sides = zip(*rng.sample(lexicon, rng.randint(4, 6)), strict=True)
                src, tgt = (" ".join(side) + "." for side in sides)
                pairs.append(Pair(src, tgt, f"{label}-{seed}-{number}", label))
    return pairs


KNOWN = corpus(1)


def write_corpus(folder, pairs):
    """One TSV file for each label."""
    folder.mkdir(parents=True, exist_ok=True)
    for label in {pair.label for pair in pairs}:
        rows = [f"{p.doc}\t{p.src}\t{p.tgt}\n" for p in pairs if p.label == label]
        (folder / f"{label}.tsv").write_text("doc\ten\tde\n" + "".join(rows), encoding="utf-8")
    return folder


def save_model(family, folder):
    """Random weights in the family's real architecture, with its real tokenizer class."""
    if family == "scratch":
        create_backbone(corpus(), "en", "de", ARCHITECTURE, folder)
        return folder
    folder.mkdir(parents=True)
    tokenizer = _tokenizer(family, folder)
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(_config(family, tokenizer))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def saved(backbone, model, folder):
    """A backbone with this one's tokenizer and languages, and the model's weights."""
    backbone.save(model, folder)
    return Backbone.open(folder)


def odd_model(layout, codec):
    """One of LAYOUTS, with norms and biases that do something."""
    family, settings = LAYOUTS[layout]
    sizes = {"d_kv": 8, "d_ff": 48, "num_layers": 2, "num_decoder_layers": 2, "num_heads": 2}
    sizes |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 6}
    if "t5" not in family:
        sizes = {"max_position_embeddings": codec.max_length, "init_std": 0.2}
        for side, heads in (("encoder", 2), ("decoder", 4)):
            sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": heads, f"{side}_ffn_dim": 48}
    ids = {"pad_token_id": 0, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(codec.tokenizer), d_model=32, **ids, **sizes, **settings
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    for name, weight in model.state_dict().items():
        if "norm" in name or name.endswith("bias"):
            weight += 0.1 * torch.randn_like(weight)
    return model


def fused_model(backbone, decoder=False, size=1):
    """With random topic vectors for every token, and random projections of about this size."""
    model, rng = backbone.load_model(), np.random.default_rng(0)
    tokens = np.arange(model.get_encoder().embed_tokens.num_embeddings)
    fusion = Fusion.create(model, tokens, rng.normal(size=(len(tokens), 8)), decoder)
    for projection in fusion.parameters():
        projection.data += torch.tensor(rng.normal(0, size, projection.shape))
    return fusion.attach(model, backbone.codec)


def pieces_for(folder):
    """A SentencePiece file beside the folder, and its ordinary pieces with their scores."""
    lines = [side for pair in corpus() for side in pair[:2]]
    lines += ["translate English to German:", " ".join(string.ascii_letters + "0123456789[],!?")]
    stored = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=stored,
        vocab_size=200,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    file = folder.with_suffix(".spm")
    file.write_bytes(stored.getvalue())
    model = sentencepiece_model_pb2.ModelProto.FromString(stored.getvalue())
    return str(file), [(piece.piece, piece.score) for piece in model.pieces[3:]]


def _tokenizer(family, folder):
    spm, pieces = pieces_for(folder)
    names = [name for name, _ in pieces]
    fairseq_order = ["<s>", "<pad>", "</s>", "<unk>"]

    def vocabulary_file(tokens):
        file = folder.with_suffix(".json")
        file.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
        return str(file)

    match family:
        case "t5":
            special = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>")]
            return transformers.T5Tokenizer(vocab=special + pieces, extra_ids=0)
        case "marian":
            tokens = ["</s>", "<unk>", ">>deu<<", ">>nld<<", *names, "<pad>"]
            return transformers.MarianTokenizer(spm, spm, vocabulary_file(tokens))
        case "mbart25":
            return transformers.MBartTokenizer(vocab=[(t, 0.0) for t in fairseq_order] + pieces)
        case "mbart50":
            special = [(token, 0.0) for token in ("<unk>", "<s>", "</s>")]
            return transformers.MBart50Tokenizer(vocab=special + pieces)
        case "m2m100":
            languages = transformers.models.m2m_100.tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES
            return transformers.M2M100Tokenizer(
                vocabulary_file(fairseq_order + names),
                spm,
                additional_special_tokens=[f"__{code}__" for code in languages["m2m100"]],
            )
        case "nllb":  # byte-pair encoding: each piece is built up a letter at a time
            merges = sorted({(n[: i - 1], n[i - 1]) for n in names for i in range(2, len(n) + 1)})
            merges.sort(key=lambda merge: not merge[0].startswith("▁"))
            tokens = dict.fromkeys([*fairseq_order, *names, *map("".join, merges), *"".join(names)])
            return transformers.NllbTokenizer(
                dict(zip(tokens, range(len(tokens)), strict=True)), merges
            )


def _config(family, tokenizer):
    ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    size = max([len(tokenizer) - 1, *getattr(tokenizer, "lang_token_to_id", {}).values()]) + 1
    if family == "t5":
        sizes = {"d_model": 64, "d_kv": 16, "d_ff": 128, "num_layers": 2, "num_heads": 4}
        return transformers.T5Config(vocab_size=size, decoder_start_token_id=0, **sizes, **ids)
    sizes = {"vocab_size": size, "d_model": 64, "max_position_embeddings": 128}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 128}
        sizes[f"{side}_layerdrop"] = 0.0
    kind, start = {
        "marian": (transformers.MarianConfig, tokenizer.pad_token_id),
        "mbart25": (transformers.MBartConfig, None),
        "mbart50": (transformers.MBartConfig, tokenizer.eos_token_id),
    }.get(family, (transformers.M2M100Config, tokenizer.eos_token_id))
    return kind(decoder_start_token_id=start, scale_embedding=True, **sizes, **ids)
