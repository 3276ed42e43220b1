"""One sentence from the checkout's champion, beside the import of a model from transformers.

Each is a whole process. They take turns, and the first turn only fills the system's file cache.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from reporting import Figure

CHECKOUT = Path(__file__).resolve().parents[1]
SENTENCE = "Your order for the spring conference has been cancelled."
TURNS = 5


def seconds(*arguments: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, *arguments]
    done = subprocess.run(command, input=SENTENCE, cwd=CHECKOUT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def measure() -> list[Figure]:
    ours = "-m", "domainmt", "translate"
    theirs = "-c", "from transformers import T5ForConditionalGeneration"
    _, *turns = ((seconds(*ours), seconds(*theirs)) for _ in range(1 + TURNS))
    sentence, importing = map(median, zip(*turns, strict=True))
    return [
        Figure("one sentence, seconds", sentence),
        Figure("importing T5 from transformers, seconds", importing),
        Figure("that import, over one sentence", importing / sentence, 2),
    ]
