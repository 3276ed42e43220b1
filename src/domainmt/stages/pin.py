"""How a project without the source depends on the installed domainmt."""

from pathlib import Path

import domainmt
from domainmt.errors import InputError
from domainmt.stages.layout import PIN
from domainmt.storage import digest, digest_of


def installed_version() -> str:
    """The release and a digest of its code, since installs from git share a release number."""
    package = Path(domainmt.__file__).parent
    code = digest_of([digest(file) for file in sorted(package.rglob("*.py"))])
    return f"{domainmt.__version__}+{code[:12]}"


def check_pin() -> None:
    """Refuse to mix the outputs of two versions in one project."""
    if PIN.exists() and (pinned := PIN.read_text().strip()) != installed_version():
        raise InputError(
            f"the project is pinned to domainmt {pinned}, but {installed_version()} is installed",
            "Run `domainmt upgrade` and then `dvc repro`, or install the pinned version.",
            file=PIN,
        )
