"""`domainmt learn` and `forget`: reviewed files become corrections, with no model loaded."""

import logging
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.errors import InputError
from domainmt.memory.audit import ambiguous_sources
from domainmt.memory.corrections import CorrectionLog
from domainmt.memory.journal import SHARED, ProjectJournal
from domainmt.memory.store import Store
from domainmt.project.languages import Language, one_language
from domainmt.text.pair import Pair, exact_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Learner:
    corrections: CorrectionLog
    language: Language | None = None  # if they are a project's

    @classmethod
    def open(cls, file: Path | None, src: str | None, tgt: str | None) -> Self:
        """With no `file`, that of the project that holds the working directory."""
        if file:
            if not (src and tgt):
                raise InputError("the languages are not known", "Give --src and --tgt.")
            return cls(CorrectionLog.of_file(file, src, tgt))
        try:
            language = one_language(tgt)
        except InputError as error:
            remedy = f"{error.remedy} With no project, name a file with --corrections."
            raise InputError(error.cause, remedy, file=error.file, line=error.line) from None
        return cls(CorrectionLog.of_project(language.folder, language.src, language.tgt), language)

    def read(self, paths: Sequence[Path | str], encoding: str | None = None) -> list[Pair]:
        """What a person accepted, each pair with its origin as its `doc`."""
        tally = Tally()
        pairs = list(read_corpus(paths, *self.corrections.languages, tally, encoding=encoding))
        tally.report()
        only = Path(*tally.kept).name if len(tally.kept) == 1 else None
        whole = (pair for pair in pairs if pair.src.strip() and pair.tgt.strip())
        return [pair._replace(doc=pair.doc or only or pair.label) for pair in whole]

    def learn(self, pairs: Sequence[Pair]) -> int:
        if ambiguous := ambiguous_sources(pairs):
            log.info("Passed over %d sources that have too many translations.", len(ambiguous))
        usable = [pair for pair in pairs if exact_key(pair.src) not in ambiguous]
        return self.corrections.learn(usable, self._champions_memory() if usable else ())

    def track(self) -> None:
        """Put this copy's files in DVC's cache: `dvc pull` and `dvc checkout` stop at any other."""
        if self.language and (own := ProjectJournal(self.language.folder).originals()):
            pointers = (str(SHARED / f"{file.name}.dvc") for file in own)
            command = [sys.executable, "-m", "dvc", "commit", "--force", *pointers]
            done = subprocess.run(command, cwd=self.language.folder, capture_output=True, text=True)
            if done.returncode:
                cause = done.stderr.strip().partition("\n")[0]
                log.warning("warning: they count, but DVC has yet to version them. %s", cause)

    def _champions_memory(self) -> Sequence[Store]:
        from domainmt.project.opening import find_model

        if self.language:
            with suppress(InputError):  # there is no champion yet, or it is out of reach
                champion = find_model(str(self.language.root), tgt=self.language.tgt)
                return champion.ensemble.memory(held_out=True).given
        return []
