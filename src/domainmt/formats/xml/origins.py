"""The names under which tools sign machine output."""

import re
from functools import lru_cache

# Google's Translator Toolkit was an editor for people, and deepl.com may be in a person's address.
_MACHINE = re.compile(
    r"""(?:^|[:/-])\s*n?mt(?:$|[!:-]|\s*/)
    | machine[\s_-]?trans | automatic[\s_-]?translation | \bdeepl(?!\w|\.com)
    | (?:google|microsoft|amazon|bing)(?:\ cloud)?[\s_-]?translat(?!or.?toolkit)""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=4096)
def is_machine(name: str | None) -> bool:
    """True of `MT!`, `okp:mt`, `x-machine-translated` and `Google Translate`."""
    return bool(name and _MACHINE.search(name))
