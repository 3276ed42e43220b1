"""Runs fairseq 0.12.2 on today's Python and torch. It patches both, so it has a process to itself.

    python -m domainmt.training.fairseq_launcher train|preprocess|generate OPTION...
    python -m domainmt.training.fairseq_launcher job FOLDER OPTION...

A job is `fairseq-train` on the files that `fairseq_trainer` left in FOLDER.
"""

import argparse
import dataclasses
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from domainmt.storage import atomic

START = "start.safetensors"
FIRST_EPOCH = "first-epoch.pt"
LANGUAGES = ("src", "tgt")


def import_fairseq() -> None:
    original = dataclasses.dataclass

    def hashable(cls: Any = None, **options: Any) -> Any:
        """Python 3.11 refuses an unhashable default, and fairseq's settings are full of them."""
        if cls is None:
            return lambda given: hashable(given, **options)
        made = original(cls, **options)
        if made.__hash__ is None and made.__module__.startswith(("fairseq", "hydra")):
            made.__hash__ = object.__hash__
        return made

    dataclasses.dataclass = hashable
    try:
        layers = import_module("fairseq.modules.transformer_layer")
    finally:
        dataclasses.dataclass = original
    # The encoder's fast path calls a private function of torch 1.12.
    layers.TransformerEncoderLayerBase.can_use_fastpath = property(lambda _: False, lambda *_: None)
    # Its checkpoints hold their options, and BLEU's counts as numpy values.
    rebuilders = [np.zeros(1).__reduce__()[0], np.float64(0).__reduce__()[0]]
    kinds = [np.ndarray, np.dtype, np.dtypes.Int64DType, np.dtypes.Float64DType]
    torch.serialization.add_safe_globals([argparse.Namespace, *rebuilders, *kinds])  # type: ignore[list-item]


def _prepare_job(folder: Path) -> None:
    from fairseq.tasks.translation import TranslationTask
    from fairseq_cli import train

    for file in folder.glob("*.npz"):
        _binarise(file)
    build_model, validate_and_save = TranslationTask.build_model, train.validate_and_save

    def build_from_backbone(*arguments: Any, **options: Any) -> Any:
        model = build_model(*arguments, **options)
        for name, weight in load_file(folder / START).items():
            model.get_parameter(name).data.copy_(weight)
        return model

    def keep_first_epoch(cfg: Any, trainer: Any, *rest: Any) -> Any:
        """Called after each update. fairseq itself keeps every epoch's checkpoint or none."""
        _, batches, _, end_of_epoch = rest

        def keep() -> None:
            with atomic(folder / FIRST_EPOCH) as scratch:
                torch.save({"model": trainer.get_model().state_dict()}, scratch)

        if batches.epoch == 1 and end_of_epoch:
            keep()
        losses, stopping = validate_and_save(cfg, trainer, *rest)
        if batches.epoch == 1 and stopping:
            keep()
        return losses, stopping

    TranslationTask.build_model, train.validate_and_save = build_from_backbone, keep_first_epoch
    if hasattr(signal, "SIGPIPE"):  # so that it ends at its next line if the stage is killed
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _binarise(file: Path) -> None:
    """Write examples as fairseq-preprocess would."""
    from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder

    with np.load(file) as stored:
        tokens, bounds = torch.from_numpy(stored["tokens"]), stored["bounds"]
    for side, language in enumerate(LANGUAGES):
        stem = f"{file.with_suffix('')}.{'-'.join(LANGUAGES)}.{language}"
        builder = MMapIndexedDatasetBuilder(f"{stem}.bin", np.int32)
        for start, end in bounds[:, side : side + 2]:
            builder.add_item(tokens[start:end])
        builder.finalize(f"{stem}.idx")


def main() -> None:
    command = sys.argv.pop(1)
    import_fairseq()
    if command == "job":
        command = "train"
        _prepare_job(Path(sys.argv[1]))
    import_module(f"fairseq_cli.{command}").cli_main()


if __name__ == "__main__":
    main()
