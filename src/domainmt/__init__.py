"""Machine translation that is adapted to your own past translations. Start with `load`."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from domainmt.api import InputError, Summary, Translation, Translator, load

__all__ = ["InputError", "Summary", "Translation", "Translator", "load"]
__version__ = "0.1.0"

# Set before any dependency is imported, and inherited by the processes that we start.
for _name, _value in {
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # else transformers asks the hub to convert old models
    "DVC_NO_ANALYTICS": "1",
    # Idle threads that spin for long make training tens of times slower on a busy machine.
    "GOMP_SPINCOUNT": "3000",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}.items():
    os.environ.setdefault(_name, _value)


if not TYPE_CHECKING:  # or a checker would take any name

    def __getattr__(name: str) -> object:
        """The interface is imported at its first use: every command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module 'domainmt' has no attribute '{name}'")
        from domainmt import api

        return getattr(api, name)
