"""Running the app until it is told to stop."""

import logging
import signal
import socket

import torch
import uvicorn

from domainmt.compute import hardware
from domainmt.serving.app import create_app
from domainmt.serving.deployment import Deployment
from domainmt.serving.limits import Limits
from domainmt.serving.listening import url_of

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 60
# Longer than clients and proxies keep an idle connection, or they would send on one that closes.
_IDLE_SECONDS = 75


def run(
    listener: socket.socket,
    deployment: Deployment,
    limits: Limits,
    token: str | None,
    poll: float,
    show_matches: bool = False,
) -> None:
    # Routing is a small share of the work, and decoding has threads of its own.
    torch.set_num_threads(max(1, hardware.cores() // 4))
    server = make_server(deployment, limits, token, show_matches)
    # uvicorn raises the signal again when it has drained, which would make that look like a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    log.info("Serving version %s at %s", deployment.model.version, url_of(listener))
    with deployment.following(poll):
        server.run([listener])
    log.info("Stopped.")


def make_server(
    deployment: Deployment, limits: Limits, token: str | None, show_matches: bool = False
) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(deployment, limits, token, show_matches),
        ws="none",
        log_config=None,  # so that its warnings and errors, and no more, go to stderr
        access_log=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)
