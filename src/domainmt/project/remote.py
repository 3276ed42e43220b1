"""Setting the DVC remote, with its address in git and its credentials outside."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from dvc.config import Config, ConfigError
from dvc.fs import known_implementations

from domainmt.errors import InputError
from domainmt.tracking.provenance import git

_NAME = "storage"
_PRIVATE_FILE = ".dvc/config.local"
# The options that are the same for a whole team, and no secret. Any other stays out of git.
_SHARED = {
    "account_name", "acl", "allow_anonymous_login", "auth", "custom_auth_header", "endpointurl",
    "listobjects", "method", "oss_endpoint", "port", "projectname", "region", "sse",
    "sse_kms_key_id", "url", "use_ssl", "version_aware",
}  # fmt: skip


def set_remote(root: Path, words: Sequence[str]) -> str:
    """`words` are a URL or a folder, if it is to change, and then DVC's options as NAME=VALUE."""
    config, given = Config(str(root / ".dvc")), _parse(words)
    name = config["core"].get("remote", _NAME)
    shared, private = (
        dict(config.read(level)["remote"].get(name, {})) for level in ("repo", "local")
    )
    old = shared | private
    if "url" in given and _origin(given["url"]) != _origin(old.get("url", "")):
        shared, private = {}, {}  # one service's credentials must not be sent to another
    for key, value in given.items():
        private.pop(key, None)
        (shared if key in _SHARED else private)[key] = value
    options = shared | private
    if "url" not in options:
        raise InputError("the project has no remote yet", "Start with a URL or a folder.")
    try:
        Config.validate({"remote": {name: options}})
    except ConfigError as error:
        cause = f"DVC refuses this remote ({error})"
        raise InputError(cause, "`dvc remote modify --help` links to its options.") from None
    if private and not git("-C", str(root), "check-ignore", _PRIVATE_FILE):
        remedy = "Add /config.local to .dvc/.gitignore, and remove it from git."
        raise InputError("git would publish this file", remedy, file=root / _PRIVATE_FILE)

    (root / _PRIVATE_FILE).touch(0o600)
    with config.edit("local", validate=False) as local:
        local["remote"][name] = private
        if not private:
            del local["remote"][name]
    (root / _PRIVATE_FILE).chmod(0o600)
    with config.edit("repo") as public:
        public["core"]["remote"], public["remote"][name] = name, shared
    return _summary(options["url"], sorted(private), shared != {k: old.get(k) for k in shared})


def _parse(words: Sequence[str]) -> dict[str, str]:
    given = {}
    for position, word in enumerate(words):
        key, equals, value = word.partition("=")
        if equals and key.isidentifier():
            given[key] = value
        elif position:  # not quoted, as it may be half of a secret
            raise InputError(f"argument {position + 1} is not of the form NAME=VALUE")
        else:
            given["url"] = word if "://" in word else str(Path(word).expanduser().resolve())
    for key in given.keys() & {"url", "endpointurl", "oss_endpoint"}:
        try:
            address = urlsplit(given[key])
        except ValueError:
            raise InputError(f"the {key} is not a valid address") from None
        personal = address.password or (address.username and address.scheme != "ssh")
        if address.netloc and (personal or address.query):
            raise InputError(
                f"the {key} holds a login or a query, and would be committed to git",
                "Give credentials as options, such as user=NAME password=SECRET.",
            )
    return given


def _origin(url: str) -> tuple[str, str]:
    return urlsplit(url)[:2]


def _summary(url: str, private: Sequence[str], changed: bool) -> str:
    lines = [f"The remote is {url}."]
    if private:
        lines.append(f"Kept out of git, in {_PRIVATE_FILE}: {', '.join(private)}.")
    plugin = known_implementations.get(urlsplit(url).scheme, {}).get("class", "").split(".")[0]
    if plugin and not find_spec(plugin):
        lines.append(f"It needs DVC's plugin: pip install {plugin.replace('_', '-')}")
    lines.append("Next: commit .dvc/config, and `dvc push`." if changed else "Next: `dvc pull`.")
    return "\n".join(lines)
