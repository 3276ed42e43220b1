"""Running the app until it is told to stop."""

import logging
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack

import uvicorn

from domainmt.serving.app import create_app
from domainmt.serving.deployment import Deployment
from domainmt.serving.limits import Access, Limits
from domainmt.serving.listening import url_of

log = logging.getLogger(__name__)

_SWITCH = 5e-4  # seconds that a step waits for the GIL. Python's default is as long as a step.

_DRAIN_SECONDS = 60
# Longer than clients and proxies keep an idle connection, or they would send on one that closes.
_IDLE_SECONDS = 75


def run(
    listener: socket.socket,
    deployments: Sequence[Deployment],
    limits: Limits,
    access: Access,
    poll: float,
) -> None:
    sys.setswitchinterval(_SWITCH)
    server = make_server(deployments, limits, access)
    # uvicorn raises the signal again when it has drained, which would make that look like a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    versions = ", ".join(
        f"version {each.model.version}" + (f" for '{each.model.tgt}'" if deployments[1:] else "")
        for each in deployments
    )
    log.info("Serving %s at %s", versions, url_of(listener))
    with ExitStack() as following:
        for each in deployments:
            following.enter_context(each.following(poll))
        server.run([listener])
    log.info("Stopped.")


def make_server(
    deployments: Sequence[Deployment], limits: Limits, access: Access
) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(deployments, limits, access),
        ws="none",
        log_config=None,  # so that its warnings and errors, and no more, go to stderr
        access_log=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)
