import pytest

from tests.servers import running


@pytest.fixture(scope="session")
def translator(ensemble):
    from domainmt.translation.translator import Translator

    return Translator(ensemble)


@pytest.fixture(scope="module")
def server(translator):
    with running(translator) as client:
        yield client
