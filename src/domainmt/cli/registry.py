"""Commands on the MLflow store: runs, promote, rollback, lineage and ui."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from domainmt.cli.options import AsJson, open_store
from domainmt.errors import InputError

log = logging.getLogger(__name__)


def runs(as_json: AsJson = False) -> None:
    """Rank the models of all finished runs by dev BLEU."""
    from domainmt.pipeline.paths import part_table, project_root
    from domainmt.storage import digest
    from domainmt.text.terminal import table
    from domainmt.tracking.listing import list_candidates

    store, dev = open_store(), project_root() / part_table("dev")
    _catch_up(store.root)
    with store.explained():
        rows = list_candidates(store, digest(dev) if dev.exists() else None)
    if as_json:
        print(json.dumps([vars(row) for row in rows], indent=2))
    elif not rows:
        print("No finished run has a model yet. `dvc repro` makes one.")
    else:
        scores = ("dev BLEU", "dev chrF", "gain on single", "general BLEU")
        header = ("run", "name", "system", *scores, "versions", "")
        print(table(header, [row.cells() for row in rows]))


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
) -> None:
    """Make the best system on dev the champion, routed or not, if it beats the present one."""
    from domainmt.pipeline.paths import GENERAL_TEST, part_table, project_root
    from domainmt.tracking import promotion
    from domainmt.tracking.delivery import deliver

    store, rules = open_store(), promotion.Rules(min_gain, significant, force, min_general)
    dev, general = (project_root() / part_table(part) for part in ("dev", GENERAL_TEST))
    deliver(store.root)  # or the best candidate may be missing
    with store.explained():
        outcome = promotion.promote(store, dev, rules, run, general)
    candidate = outcome.candidate
    name = f"{candidate.system} of run {candidate.run_id[:8]}"
    print(f"Candidate: {name}, dev BLEU {candidate.dev_score():.2f}.")
    if candidate.has_memory:
        print("This model contains the text of the training pairs: whoever gets it can read them.")
    print(outcome.routing, outcome.reason, sep="\n")
    if outcome.version:
        print(f"Promoted: models:/{store.name}@champion is now version {outcome.version}.")
    else:
        print("Not promoted: nothing has changed.")


def rollback() -> None:
    """Undo the last promotion."""
    from domainmt.tracking import registry

    store = open_store()
    with store.explained():
        undone, restored = registry.rollback(store)
    now = f"The champion is version {restored} again." if restored else "There is no champion now."
    print(f"Rolled back version {undone}. {now}")


def lineage(
    version: Annotated[int | None, typer.Argument(min=1, help="By default, the champion.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the git commit, data hash and params that a registered version was made from."""
    from domainmt.tracking.lineage import trace

    store = open_store()
    with store.explained():
        found = trace(store, version)
    print(json.dumps(vars(found), indent=2) if as_json else found.text())


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this project, on loopback."""
    store = open_store()
    _catch_up(store.root)
    if store.remote:
        print(f"The runs are on a tracking server. Open {store.uri}")
        return
    print(f"Open http://127.0.0.1:{port}/#/experiments/{store.experiment_id}/runs", flush=True)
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
