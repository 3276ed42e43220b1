"""Real fairseq, as a user would run it: python -m tests.fairseq_peer FOLDER

For each of VARIANTS it trains a tiny model in a folder of that name, and leaves there, in
expected.pt, fairseq's own token ids, logits and greedy output.
"""

import shutil
import string
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import sentencepiece
import torch

from domainmt.training.fairseq_launcher import import_fairseq
from tests import tiny

PRE_NORM = "--encoder-normalize-before --decoder-normalize-before"
# Options for preprocessing, and for training. English has the larger dictionary in the last.
VARIANTS = {
    "shared": ("--joined-dictionary", "--share-all-embeddings --eval-bleu"),
    "separate": ("", "--share-decoder-input-output-embed --encoder-learned-pos"),
    "pre-norm": ("", f"{PRE_NORM} --activation-fn gelu_accurate --decoder-ffn-embed-dim 48"),
    "embedding-norm": ("--joined-dictionary", "--layernorm-embedding --no-scale-embedding"),
    "both-norms": (
        "--padding-factor 1 --srcdict ../shared/dict.en.txt",
        f"{PRE_NORM} --layernorm-embedding --encoder-learned-pos --decoder-learned-pos "
        "--activation-fn gelu --max-source-positions 128 --max-target-positions 96",
    ),
}
TRAINING = """--arch transformer --encoder-layers 2 --decoder-layers 1 --encoder-embed-dim 32
    --encoder-ffn-embed-dim 64 --encoder-attention-heads 2 --decoder-attention-heads 2 --dropout 0
    --optimizer adam --lr 0.01 --max-tokens 1000 --required-batch-size-multiple 1 --max-update 40
    --num-workers 0 --cpu --save-dir . --save-interval 99 --validate-interval 99"""


def run(command, options):
    sys.argv[1:] = options.split()
    import_module(f"fairseq_cli.{command}").cli_main()


@torch.no_grad()
def observe(lines):
    from fairseq import checkpoint_utils
    from fairseq.sequence_generator import SequenceGenerator

    [model], _, task = checkpoint_utils.load_model_ensemble_and_task(["checkpoint_last.pt"])
    generator = SequenceGenerator([model.eval()], task.target_dictionary, beam_size=1)
    for src, tgt in zip(lines["en"], lines["de"], strict=True):
        source = task.source_dictionary.encode_line(src, add_if_not_exist=False).long()[None]
        target = task.target_dictionary.encode_line(tgt, add_if_not_exist=False).long()[None]
        inputs = {"src_tokens": source, "src_lengths": torch.tensor([source.numel()])}
        greedy = generator.generate([model], {"net_input": inputs})[0][0]["tokens"]
        yield {
            "source": source,
            "target": target,
            "logits": model(**inputs, prev_output_tokens=target.roll(1))[0],
            "greedy": task.target_dictionary.string(greedy, "sentencepiece"),
        }


def main(root):
    import_fairseq()
    pieces, _ = tiny.pieces_for(root / "joint")
    cut = sentencepiece.SentencePieceProcessor(pieces)
    lines = {
        language: [" ".join(cut.encode(pair[side], out_type=str)) for pair in tiny.KNOWN]
        for side, language in enumerate(("en", "de"))
    }
    alphabets = (string.ascii_lowercase + ".", string.ascii_uppercase)  # for the dictionaries
    letters = [" ".join(cut.encode(" ".join(each), out_type=str)) for each in alphabets]
    for language, own in lines.items():
        (root / f"text.{language}").write_text("\n".join([*own, *letters, ""]), encoding="utf-8")
    for name, (preprocessing, training) in VARIANTS.items():
        (root / name).mkdir()
        with chdir(root / name):
            shutil.copy(pieces, "spm.model")
            files = "-s en -t de --trainpref ../text --validpref ../text --destdir ."
            run("preprocess", f"{files} {preprocessing}")
            run("train", f". {TRAINING} {training}")
            torch.save(list(observe(lines)), "expected.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
