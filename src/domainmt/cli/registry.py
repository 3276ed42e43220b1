"""Commands on the MLflow store: runs, promote, rollback, lineage and ui."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.cli.options import AsJson, Language, Languages, for_each_language
from domainmt.errors import InputError

if TYPE_CHECKING:
    from domainmt.project import languages as project
    from domainmt.tracking.listing import Listed
    from domainmt.tracking.promotion import Rules

log = logging.getLogger(__name__)


def runs(as_json: AsJson = False, tgt: Languages = None) -> None:
    """Rank the models of all finished runs by dev BLEU."""
    from domainmt.pipeline.paths import project_root
    from domainmt.project.languages import languages

    _catch_up(project_root())
    if as_json:
        rows = [{**vars(row), "tgt": one.tgt} for one in languages(tgt) for row in _listed(one)]
        print(json.dumps(rows, indent=2))
    else:
        for_each_language(tgt, _print_runs, headings=True)


def _listed(language: "project.Language") -> list["Listed"]:
    from domainmt.pipeline.paths import part_table
    from domainmt.storage import digest
    from domainmt.tracking.listing import list_candidates

    dev = language.folder / part_table("dev")
    with language.store.explained():
        return list_candidates(language.store, digest(dev) if dev.exists() else None)


def _print_runs(language: "project.Language") -> None:
    from domainmt.text.terminal import table

    if rows := _listed(language):
        scores = ("dev BLEU", "dev chrF", "gain on single", "general BLEU")
        header = ("run", "name", "system", *scores, "versions", "")
        print(table(header, [row.cells() for row in rows]))
    else:
        print("No finished run has a model yet. `dvc repro` makes one.")


def promote(
    min_gain: Annotated[
        float, typer.Option(min=0, help="The dev BLEU to gain on the champion.")
    ] = 0.0,
    significant: Annotated[bool, typer.Option("--significant", help="Require p ≤ 0.05.")] = False,
    min_general: Annotated[
        float | None, typer.Option(min=0, max=100, help="The least BLEU on the general test set.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Promote whatever the scores.")] = False,
    run: Annotated[
        str | None, typer.Option(help="Consider only the run whose id starts so.")
    ] = None,
    tgt: Languages = None,
) -> None:
    """Make the best system on dev the champion, routed or not, if it beats the present one."""
    from domainmt.pipeline.paths import project_root
    from domainmt.project.languages import one_language
    from domainmt.tracking.delivery import deliver
    from domainmt.tracking.promotion import Rules

    if run:
        one_language(tgt)  # a run is of only one
    deliver(project_root())  # or the best candidate may be missing
    rules = Rules(min_gain, significant, force, min_general)
    for_each_language(tgt, lambda language: _promote(language, rules, run), headings=True)


def _promote(language: "project.Language", rules: "Rules", run: str | None) -> None:
    from domainmt.pipeline.paths import GENERAL_TEST, part_table
    from domainmt.tracking import promotion

    store = language.store
    dev, general = (language.folder / part_table(part) for part in ("dev", GENERAL_TEST))
    with store.explained():
        outcome = promotion.promote(store, dev, rules, run, general)
    candidate = outcome.candidate
    name = f"{candidate.system} of run {candidate.run_id[:8]}"
    print(f"Candidate: {name}, dev BLEU {candidate.dev_score():.2f}.")
    if candidate.has_memory:
        print(
            "This model contains the text of the training pairs, and of dev and test: "
            "whoever gets it can read them."
        )
    print(outcome.routing, outcome.reason, sep="\n")
    if outcome.version:
        print(f"Promoted: models:/{store.name}@champion is now version {outcome.version}.")
    else:
        print("Not promoted: nothing has changed.")


def rollback(tgt: Language = None) -> None:
    """Undo the last promotion."""
    from domainmt.project.opening import open_store
    from domainmt.tracking import registry

    store, _ = open_store(tgt)
    with store.explained():
        undone, restored = registry.rollback(store)
    now = f"The champion is version {restored} again." if restored else "There is no champion now."
    print(f"Rolled back version {undone}. {now}")


def lineage(
    version: Annotated[int | None, typer.Argument(min=1, help="By default, the champion.")] = None,
    as_json: AsJson = False,
    tgt: Language = None,
) -> None:
    """Print the git commit, data hash and params that a registered version was made from."""
    from domainmt.memory.journal import ProjectJournal, read_ledger
    from domainmt.project.opening import open_store
    from domainmt.tracking.lineage import trace

    store, own = open_store(tgt)
    ledger = read_ledger(ProjectJournal(own.folder).files(), own.src, own.tgt) if own else None
    with store.explained():
        found = trace(store, version, ledger.version if ledger else None)
    print(json.dumps(vars(found), indent=2) if as_json else found.text())


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this project, on loopback."""
    from domainmt.project.opening import open_stores

    store, *others = open_stores()
    _catch_up(store.root)
    if store.remote:
        print(f"The runs are on a tracking server. Open {store.uri}")
        return
    for each in (store, *others):
        page = f"http://127.0.0.1:{port}/#/experiments/{each.experiment_id}/runs"
        print(f"Open {page}" + f" for {each.name}" * bool(others), flush=True)
    os.chdir(store.file.parent if store.file else store.root)
    options = [
        "--backend-store-uri",
        f"sqlite:///{store.file}" if store.file else store.uri,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    # Its background jobs serve features that are not used here, at some 200 MB a process.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options])


def _catch_up(root: Path) -> None:
    """Deliver the records that wait, and say so if some must go on waiting."""
    from domainmt.tracking.delivery import count_misdirected, deliver
    from domainmt.tracking.journal import is_shared

    try:
        deliver(root)
    except InputError as error:
        log.warning("warning: %s", error)
    if count := count_misdirected(root):
        advice = "Unset" if is_shared() else "Set"
        log.warning(
            "warning: the records of %d stages wait for another store. "
            "%s MLFLOW_TRACKING_URI to deliver them.",
            count,
            advice,
        )
