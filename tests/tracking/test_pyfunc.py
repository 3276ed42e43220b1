from dataclasses import asdict
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
from mlflow.models.utils import _enforce_schema

from domainmt.engines.settings import Decoding
from domainmt.text.segment import Translation
from domainmt.tracking.packaging import _SIGNATURE
from domainmt.tracking.pyfunc import RoutedModel


def test_mlflow_serves_with_the_settings_that_were_evaluated(ensemble, monkeypatch):
    evaluated = Decoding(3, 0.6, copy_penalty=1.2, margin=2.0, shortlist=False, engine="torch")
    monkeypatch.setattr("domainmt.translation.translator.Translator", translator := Mock())
    artifacts = {"ensemble": str(ensemble.folder)}
    RoutedModel().load_context(SimpleNamespace(artifacts=artifacts, model_config=asdict(evaluated)))
    translator.assert_called_once_with(ensemble, evaluated)


def test_the_released_columns_come_first_and_all_fit_the_signature():
    model = RoutedModel()
    answers = [Translation("Drei", flags=("number", "unsure"), quality=0.25), Translation("")]
    model._translator = SimpleNamespace(translate=lambda segments, level: answers)
    rows = model.predict(None, pd.DataFrame({"text": ["4", None]}))

    assert list(rows) == [
        "text",
        "expert",
        "confidence",
        "fallback",
        "repaired",
        "flags",
        "quality",
    ]
    assert list(rows["flags"]) == [["number", "unsure"], []]
    assert rows["quality"][0] == 0.25 and pd.isna(rows["quality"][1])
    assert list(_enforce_schema(rows, _SIGNATURE.outputs)) == list(rows)
