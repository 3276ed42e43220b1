"""A model as a weighted sum of tunings. This needs no torch; `adapters` applies one."""

from collections.abc import Mapping
from pathlib import Path

# Tunings of the backbone, by their folders, and how much of each a model has.
Blend = Mapping[Path, float]
