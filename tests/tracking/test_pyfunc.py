from dataclasses import asdict
from types import SimpleNamespace
from unittest.mock import Mock

from domainmt.engines.settings import Decoding
from domainmt.tracking.pyfunc import RoutedModel


def test_mlflow_serves_with_the_settings_that_were_evaluated(ensemble, monkeypatch):
    evaluated = Decoding(3, 0.6, copy_penalty=1.2, margin=2.0, shortlist=False, engine="torch")
    monkeypatch.setattr("domainmt.translation.translator.Translator", translator := Mock())
    artifacts = {"ensemble": str(ensemble.folder)}
    RoutedModel().load_context(SimpleNamespace(artifacts=artifacts, model_config=asdict(evaluated)))
    translator.assert_called_once_with(ensemble, evaluated)
