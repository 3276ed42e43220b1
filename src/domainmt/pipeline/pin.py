"""How a project without the source depends on the installed domainmt."""

from domainmt import __version__
from domainmt.errors import InputError
from domainmt.pipeline.paths import PIN, way_to_root
from domainmt.storage import code_digest


def installed_version() -> str:
    """The release and a digest of its code, since installs from git share a release number."""
    return f"{__version__}+{code_digest()[:12]}"


def check_pin() -> None:
    """Refuse to mix the outputs of two versions in one project."""
    pin = way_to_root() / PIN
    if pin.exists() and (pinned := pin.read_text().strip()) != installed_version():
        raise InputError(
            f"the project is pinned to domainmt {pinned}, but {installed_version()} is installed",
            "Run `domainmt upgrade` and then `dvc repro`, or install the pinned version.",
            file=pin,
        )
