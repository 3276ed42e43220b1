from unittest.mock import Mock

import pytest

from domainmt.engines.base import Finished
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding

DECODING = Decoding(3, length_penalty=0.6, copy_penalty=1.2, margin=2.0, shortlist=True)


@pytest.fixture
def search_for(untrained):
    """Gives the search that the engine is asked for."""

    def search_for(**options):
        engine = Mock(**{"search.return_value": [[Finished([5, 6], -1)]]})
        TextDecoder(engine, untrained("marian").codec, DECODING).decode(["tree"], **options)
        return engine.search.call_args.args[1]

    return search_for


def test_every_setting_reaches_the_engine(search_for):
    search = search_for()
    assert (search.beam, search.length_penalty, search.copy_penalty) == (3, 0.6, 1.2)
    assert (search.margin, search.shortlist, search.no_repeat_ngram) == (2.0, True, 0)


def test_a_retry_searches_wider_with_the_same_penalties(search_for):
    search = search_for(retry=True)
    assert (search.length_penalty, search.copy_penalty) == (0.6, 1.2)
    assert search.beam > DECODING.beam and search.margin > DECODING.margin
    assert search.no_repeat_ngram and not search.shortlist
