"""An ensemble as an MLflow model. MLflow stores this file with it, and runs it on loading."""

from pathlib import Path
from typing import Any

import mlflow
import pandas as pd

from domainmt.engines.settings import Decoding
from domainmt.text.segment import Segment


class RoutedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        # MLflow runs this file to save the model too, which needs no torch.
        from domainmt.translation.ensemble import Ensemble
        from domainmt.translation.translator import Translator

        ensemble = Ensemble.load(Path(context.artifacts["ensemble"]))
        self._translator = Translator(ensemble, Decoding(**context.model_config))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Rows of `text` and, optionally, `doc`. Where there is no expert, it is given as -1."""
        texts = model_input["text"].fillna("")
        docs = model_input["doc"] if "doc" in model_input else [None] * len(texts)
        segments = map(Segment, texts, (None if pd.isna(doc) else doc for doc in docs))
        level = (params or {}).get("level") or None
        rows = [
            (
                each.text,
                -1 if each.expert is None else each.expert,
                each.confidence,
                each.fallback,
                each.repaired,
                list(each.flags),
                each.quality,
            )
            for each in self._translator.translate(segments, level)
        ]
        columns = ["text", "expert", "confidence", "fallback", "repaired", "flags", "quality"]
        return pd.DataFrame(rows, columns=columns).astype({"confidence": float, "quality": float})


mlflow.models.set_model(RoutedModel())
