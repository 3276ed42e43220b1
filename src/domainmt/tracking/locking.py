"""A lock on the registry, kept in the registry, so that it holds between machines.

MLflow has one operation that only the first of two callers can do: to create a name. The lock is
therefore an empty registered model, which exists for the moment that an alias takes to move.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mlflow.exceptions import MlflowException

from domainmt.errors import InputError
from domainmt.tracking import provenance
from domainmt.tracking.store import EXISTS, MISSING, Store, ignoring

log = logging.getLogger(__name__)

LEASE = 120  # seconds after which a holder on another host counts as dead
_POLL = 0.5


@contextmanager
def registry_lock(store: Store) -> Iterator[Callable[[], None]]:
    """Yields a check that the lock is still ours, for just before the step that counts."""
    name, mine = f"{store.name} (locked)", f"{uuid.uuid4().hex} {provenance.process_id()}"
    seen, since = None, 0.0
    while not _create(store, name, mine):
        holder = _holder(store, name)
        if holder and holder != seen:
            seen, since = holder, time.monotonic()  # our own clock: the hosts' may differ
            log.info("Waiting for the promotion or rollback by %s.", holder.partition(" ")[2])
        if holder and (time.monotonic() - since > LEASE or provenance.has_ended(holder[33:])):
            _break(store, name, holder, overdue=time.monotonic() - since > 2 * LEASE)
        time.sleep(_POLL)

    def check() -> None:
        if _holder(store, name) != mine:
            cause = "this command stalled for so long that another took the registry over"
            raise InputError(cause, "The champion was not moved. Run it again.")

    try:
        yield check
    finally:
        with suppress(MlflowException):  # the next caller breaks it
            if _holder(store, name) == mine:
                store.client.delete_registered_model(name)


def _break(store: Store, name: str, holder: str, overdue: bool) -> None:
    """Of several who wait, one may do it. A second would remove the lock that followed."""
    claim = f"{name} {holder[:8]}"
    if _create(store, claim, holder) or overdue:  # overdue: the one who claimed it died too
        if _holder(store, name) == holder:
            store.client.delete_registered_model(name)
        with suppress(MlflowException):
            store.client.delete_registered_model(claim)


def _create(store: Store, name: str, holder: str) -> bool:
    # MLflow looks up the name that was in the way, which may be gone again by then.
    with ignoring(EXISTS, MISSING):
        store.client.create_registered_model(name, description=holder)
        return True
    return False


def _holder(store: Store, name: str) -> str | None:
    lock = store.registered_model(name)
    return str(lock.description) if lock else None
