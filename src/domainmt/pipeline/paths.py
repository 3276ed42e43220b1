"""Where the pipeline keeps its files, relative to its folder. dvc.yaml agrees.

That is the project's root or, in a project of several languages, a folder in languages/.
"""

import os
from pathlib import Path

from domainmt.errors import InputError

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
STATE = Path(".domainmt")  # what must outlive a killed stage, and is never versioned

# These are at the root, and all languages share them.
LANGUAGES = Path("languages")
PIN = Path("domainmt.version")  # only in projects without the source
UNEDITED_PIPELINE = Path(".dvc/unedited.yaml")  # there too, for `upgrade` to tell the edits by
DATA = Path("data")
DATA_RECORD = Path("data.dvc")

ARTIFACTS = Path("artifacts")
IMPORTED = ARTIFACTS / "imported"
AUDIT = ARTIFACTS / "audit.npy"  # a fate for each imported pair
CORPUS = ARTIFACTS / "corpus"
PAIRS = CORPUS / "pairs.parquet"  # train without its cap
HELD_OUT_PAIRS = CORPUS / "held_out.parquet"  # every other clean pair, but general text
BACKBONE = ARTIFACTS / "backbone"
TOPICS = ARTIFACTS / "topics"
BASELINE = ARTIFACTS / "baseline"
MEMORY = ARTIFACTS / "memory"
FIRST_EPOCH = ARTIFACTS / "first-epoch"  # a tuning of the backbone
EMBEDDINGS = ARTIFACTS / "embeddings"
OUTSIDE_ENCODER = EMBEDDINGS / "outside" / "encoder"  # up to the layer that is clustered
LAYERS = ARTIFACTS / "layers"
CLUSTERS = ARTIFACTS / "clusters"
DENOISED = ARTIFACTS / "denoised"  # holds the backbones `plain` and `fused`
# DVC refuses a missing dependency, so a note keeps this folder there while its stage is left out.
ROBUST_NOTE = ARTIFACTS / "robust" / "README.txt"
ROBUST = ARTIFACTS / "robust" / "model"
ROBUSTNESS = ARTIFACTS / "robustness"
FALLBACK = ARTIFACTS / "fallback.json"
EXPERTS = ARTIFACTS / "experts"  # a tuning of the baseline for each system and cluster
ENSEMBLES = ARTIFACTS / "ensembles"
TRANSLATIONS = ARTIFACTS / "translations"
COMPARISON = ARTIFACTS / "comparison"
REPORT = ARTIFACTS / "report"
SUMMARY = ARTIFACTS / "summary.txt"

FILE_RECORD = Path("results/files.json")  # in git, and kept from run to run
METRICS = Path("results/metrics")
PLOTS = Path("results/plots")

PARTS = ("train", "dev", "test")
HELD_OUT = ("dev", "test")
GENERAL = GENERAL_DEV, GENERAL_TEST = "general_dev", "general_test"  # empty unless given
SCORED = (*HELD_OUT, GENERAL_TEST)


def part_table(part: str) -> Path:
    return CORPUS / f"{part}.parquet"


def held_out_tables() -> list[Path]:
    """All text that a system is chosen or judged on."""
    return [part_table(part) for part in (*HELD_OUT, *GENERAL)]


def embeddings_file(encoder: str, part: str) -> Path:
    """(rows, width), by the baseline's encoder or the outside one."""
    return EMBEDDINGS / encoder / f"{part}.npy"


def metrics_file(stage: str) -> Path:
    """For a stage as DVC names it, such as `experts@oracle`."""
    return METRICS / f"{stage.replace('@', '-')}.json"


def pipeline_folders(root: Path) -> list[Path]:
    """The folder of each of a project's languages. There are none if `root` is no project's."""
    if not (root / PIPELINE).is_file():
        return []
    if (root / PARAMS).is_file():
        return [root]
    return sorted(file.parent for file in (root / LANGUAGES).glob(f"*/{PARAMS}"))


def way_to_root(folder: Path = Path()) -> Path:
    """The project's root, relative to a pipeline's folder."""
    folder = folder.resolve()
    is_one_of_several = folder in pipeline_folders(folder.parent.parent)
    return Path("../..") if is_one_of_several else Path()


def project_root(start: Path = Path()) -> Path:
    """The project that holds a folder, by default the working directory."""
    for folder in (start.resolve(), *start.resolve().parents):
        if pipeline_folders(folder):
            return (folder / way_to_root(folder)).resolve()
    raise InputError(
        "this folder is not in a domainmt project",
        "Change to one, or make one with `domainmt init`.",
    )


def store_root() -> Path:
    """The project whose MLflow store is used. A queued experiment runs in a copy of it."""
    return Path(os.environ["DVC_ROOT"]) if "DVC_ROOT" in os.environ else project_root()
