"""An alias in the registry, for those who follow it as it moves."""

from dataclasses import dataclass
from typing import Self

from mlflow.exceptions import MlflowException

from domainmt.errors import InputError
from domainmt.tracking.registry import champion_uri
from domainmt.tracking.store import Store, reason_for


@dataclass(frozen=True)
class Alias:
    store: Store
    model: str
    name: str

    @classmethod
    def named(cls, store: Store, uri: str | None) -> Self:
        """From models:/MODEL@NAME. By default, the champion."""
        model, _, name = (uri or champion_uri(store)).removeprefix("models:/").rpartition("@")
        return cls(store, model, name)

    def version(self) -> str:
        try:
            aliases = self.store.client.get_registered_model(self.model).aliases
        except MlflowException as error:
            cause = f"cannot look up the model '{self.model}' ({reason_for(error)})"
            raise InputError(cause, "Check the name, and MLFLOW_TRACKING_URI.") from None
        if self.name not in aliases:
            cause = f"no version of '{self.model}' has the alias '{self.name}'"
            raise InputError(cause, "`domainmt runs` lists the versions.")
        return str(aliases[self.name])

    def uri_of(self, version: str) -> str:
        return f"models:/{self.model}/{version}"
