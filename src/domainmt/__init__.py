"""Domain discovery, experts and routing for machine translation."""

import os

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
