"""Tiny outside encoders, with random weights and a vocabulary for the made-up corpus."""

import torch
import transformers

from tests import tiny

FAMILIES = ("xlm-roberta", "bert", "distilbert", "modernbert")


def save_encoder(family, folder):
    """As such models are published: with the head that they were pretrained with."""
    words = sorted(
        {word for pair in tiny.corpus() for side in pair[:2] for word in side[:-1].split()}
    )
    letters = sorted({letter for word in words for letter in word})
    if family == "xlm-roberta":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", *(f"▁{word}" for word in words), *letters, *"▁."]
        tokenizer = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    else:
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *words, *letters]
        tokens += [f"##{letter}" for letter in letters]
        vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
        tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=34,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
