"""`domainmt serve` beside offline translation, and across a promotion and a rollback.

The server is a process of its own, on loopback. Each client sends one sentence, and the next when
it has the answer. The clients share the server's cores. Loading models is not timed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from corpora import SHARED, four_domains, require
from reporting import Figure, report

from domainmt.engines.settings import Decoding
from domainmt.text.segment import Segment
from domainmt.tracking.packaging import log_ensemble
from domainmt.tracking.registry import ALIAS
from domainmt.tracking.store import Store
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

CLIENTS = 16
TURNS = 3
SHORT_SENTENCES = 60
PATIENCE = 600  # seconds for a version to serve its share of the requests


@dataclass(frozen=True)
class Answer:
    seconds: float
    version: str | None = None  # None if the request failed
    text: str | None = None


@dataclass(frozen=True)
class Server:
    process: psutil.Process
    address: str

    def ask(self, texts: Iterator[str], lock: threading.Lock) -> Iterator[tuple[str, Answer]]:
        """One client, which takes its sentences from a supply that it shares."""
        with closing(HTTPConnection(self.address, timeout=120)) as connection:
            while True:
                with lock:
                    text = next(texts, None)
                if text is None:
                    return
                yield text, _post(connection, text)

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6


def _post(connection: HTTPConnection, text: str) -> Answer:
    started, body = time.perf_counter(), json.dumps({"text": text}).encode()
    try:
        connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
        answer = json.load(connection.getresponse())
        found = answer["model_version"], answer["translations"][0]["text"]
    except (OSError, HTTPException, ValueError, KeyError):
        connection.close()
        return Answer(time.perf_counter() - started)
    return Answer(time.perf_counter() - started, *found)


@contextmanager
def serving(scratch: Path, *options: str) -> Iterator[Server]:
    log = scratch / "serve.log"
    command = [sys.executable, "-m", "domainmt", "serve", "--port", "0", *options]
    with log.open("w") as stream, subprocess.Popen(command, stderr=stream, cwd=scratch) as process:
        try:
            while not (address := log.read_text().partition(" at http://")[2].split()):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.2)
            yield Server(psutil.Process(process.pid), address[0])
        finally:
            process.terminate()


def send_all(server: Server, texts: Iterable[str], clients: int) -> tuple[dict[str, Answer], float]:
    """The answer to each text, and the seconds that they all took."""
    supply, lock, started = iter(texts), threading.Lock(), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = list(pool.map(lambda _: list(server.ask(supply, lock)), range(clients)))
    seconds = time.perf_counter() - started
    answers = dict(each for share in shares for each in share)
    if not all(answer.version for answer in answers.values()):
        sys.exit("error: a request failed, so its speed means nothing.")
    return answers, seconds


def throughput(model: Path, texts: Sequence[str], scratch: Path) -> list[Figure]:
    """The three take turns, as a machine's speed drifts. Each figure is over all the turns.

    No sentence comes twice, or the states of its stored pairs would be known already.
    """
    translator = Translator(Ensemble.load(model))
    translator.warm()
    offline, offline_seconds = list[str](), 0.0
    seconds, answers = defaultdict[int, float](float), defaultdict[int, list[Answer]](list)
    with serving(scratch, "--model", str(model)) as server:
        for turn in (texts[first::TURNS] for first in range(TURNS)):
            shares = {CLIENTS: turn[len(turn) // 5 :], 1: turn[: len(turn) // 5]}
            started = time.perf_counter()
            alone = (Segment(text, doc=str(n)) for n, text in enumerate(shares[CLIENTS]))
            offline += (each.text for each in translator.translate(alone))
            offline_seconds += time.perf_counter() - started
            for clients, own in shares.items():
                found, taken = send_all(server, own, clients)
                answers[clients] += (found[text] for text in own)
                seconds[clients] += taken

    served, crowd = [each.text for each in answers[CLIENTS]], f"{CLIENTS} clients"
    rates = {clients: len(own) / seconds[clients] for clients, own in answers.items()}
    return [
        Figure("offline, sentences a second", len(offline) / offline_seconds),
        *_speed("1 client", answers[1], seconds[1]),
        *_speed(crowd, answers[CLIENTS], seconds[CLIENTS]),
        Figure(f"{crowd}, times 1 client's speed", rates[CLIENTS] / rates[1], 2),
        Figure(f"{crowd}, % of offline speed", 100 * offline_seconds / seconds[CLIENTS], 80),
        Figure(f"{crowd}, % of texts as offline", 100 * np.mean(np.equal(served, offline))),
    ]


def _speed(name: str, answers: Sequence[Answer], seconds: float) -> list[Figure]:
    median, tail = np.percentile([1000 * each.seconds for each in answers], [50, 99])
    return [
        Figure(f"{name}, sentences a second", len(answers) / seconds),
        Figure(f"{name}, median latency, ms", float(median)),
        Figure(f"{name}, 99th-percentile latency, ms", float(tail)),
    ]


def two_versions(model: Path, scratch: Path) -> Store:
    """Both hold the same weights, which the server neither knows nor shares between them."""
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch / 'mlflow.db'}"
    store = Store(scratch, "domainmt")
    run = store.client.create_run(store.experiment_id).info.run_id
    logged = log_ensemble(store, run, "routed", model, Decoding())
    store.client.create_registered_model(store.name)
    for _ in range(2):
        store.client.create_model_version(store.name, f"models:/{logged}", model_id=logged)
    store.client.set_registered_model_alias(store.name, ALIAS, "1")
    return store


def switching(
    model: Path, texts: Sequence[str], requests: int, rounds: int, scratch: Path
) -> list[Figure]:
    """Clients never pause. Each turn of a version answers an equal share of their requests."""
    turns = ["1", *["2", "1"] * rounds]
    store, lock, done = two_versions(model, scratch), threading.Lock(), threading.Event()
    supply, served = cycle(texts), Counter[str | None]()
    slowest, peak, settled = 0.0, 0.0, []

    def client() -> None:
        nonlocal slowest
        for _, answer in server.ask(supply, lock):
            with lock:
                served[answer.version] += 1
                slowest = max(slowest, answer.seconds)
            if done.is_set():
                return

    with serving(scratch, "--poll", "1") as server, ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client) for _ in range(CLIENTS)]
        try:
            for version in turns:
                store.client.set_registered_model_alias(store.name, ALIAS, version)
                enough = served[version] + requests / len(turns)
                deadline = time.monotonic() + PATIENCE
                while served[version] < enough:
                    if time.monotonic() > deadline or server.process.status() == "zombie":
                        sys.exit(f"error: version {version} did not serve its share.")
                    peak = max(peak, server.megabytes())
                    time.sleep(0.1)
                settled.append(server.megabytes())
        finally:
            done.set()
        for each in clients:
            each.result()

    return [
        Figure("switching, requests", served.total(), requests),
        Figure("switching, % answered", 100 * (1 - served[None] / served.total()), 100),
        Figure("switching, slowest answer, ms", 1000 * slowest),
        *(Figure(f"memory after {n} switches, MB", size) for n, size in enumerate(settled)),
        Figure("memory at its peak, MB", peak),
        Figure("memory, before over at the end", settled[0] / settled[-1], 0.9),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[1] / "artifacts/ensembles/routed-document-memory"
    parser.add_argument("--model", type=Path, default=default, help="an English-German ensemble")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--sentences", type=int, default=1500, help="0 leaves out the speed")
    parser.add_argument("--requests", type=int, default=5000, help="0 leaves out the switching")
    parser.add_argument("--rounds", type=int, default=1, help="of a promotion and a rollback")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not arguments.model.is_dir():
        parser.error(f"{arguments.model} is missing. Run `make repro` first, or give --model.")
    os.environ.pop("DOMAINMT_TOKEN", None)

    # Distinct, since a batch decodes a repeated sentence once, and with the domains mixed.
    pairs = four_domains(require(arguments.data), 0, 0, max(100, arguments.sentences // 3))["test"]
    texts = list(dict.fromkeys(pair.src for pair in pairs if any(map(str.isalpha, pair.src))))
    random.Random(0).shuffle(texts)
    model, figures = arguments.model.resolve(), []
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.sentences:
            figures += throughput(model, texts[: arguments.sentences], Path(scratch))
        if arguments.requests:
            short = sorted(texts, key=len)[:SHORT_SENTENCES]
            figures += switching(model, short, arguments.requests, arguments.rounds, Path(scratch))
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
