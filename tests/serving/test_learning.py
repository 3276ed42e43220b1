from concurrent.futures import ThreadPoolExecutor

import pytest

from domainmt.memory.corrections import CorrectionLog
from domainmt.memory.store import Store
from domainmt.serving.deployment import Deployment
from domainmt.text.pair import Pair
from domainmt.translation.translator import Translator
from tests.ensembles import SAYINGS
from tests.servers import TOKEN, Shouting, running
from tests.tiny import KNOWN

SHOP = KNOWN[4].src
PAIRS = [{"src": SHOP, "tgt": "So ist es besser."}]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "corrections.jsonl"


def deployed(ensemble, file, wanted=None, memory=None):
    log = CorrectionLog.of_file(file, "en", "de")
    return Deployment(
        "1", lambda _: Translator(ensemble, memory=memory, corrections=log.current), wanted, log
    )


def shouting(file, tgt="de"):
    return Shouting(tgt).deployed(corrections=CorrectionLog.of_file(file, "en", tgt))


def says(server):
    answer = server.post(text=SHOP).json()
    return answer["translations"][0]["text"], answer["corrections"]


def test_a_correction_counts_at_once_and_outlives_a_switch_and_a_restart(ensemble, file):
    deployment = deployed(ensemble, file, lambda: "2")
    with running(deployment, learns=True) as server:
        assert says(server) == (SAYINGS[1], None)
        answer = server.post("/memory", pairs=[PAIRS[0] | {"origin": "Ann"}]).json()
        corrected = PAIRS[0]["tgt"], answer["corrections"]

        assert (answer["changed"], says(server)) == (1, corrected)
        assert server.post("/memory", pairs=PAIRS).json() == answer | {"changed": 0}
        assert server.post(text=SHOP).json()["translations"][0]["matches"][0]["origin"] == "Ann"
        deepl = server.post("/v2/translate", text=[SHOP], target_lang="DE")
        assert (
            deepl.json()["translations"][0]["text"],
            deepl.headers["Domainmt-Corrections"],
        ) == corrected
        deployment.check()
        assert (server.get("/model").json()["model_version"], says(server)) == ("2", corrected)
    with running(deployed(ensemble, file)) as server:
        assert says(server) == corrected


def test_a_pair_of_the_models_memory_is_forgotten(ensemble, file):
    memory = Store.anew([Pair(**PAIRS[0])])
    with running(deployed(ensemble, file, memory=memory), learns=True) as server:
        assert says(server) == (PAIRS[0]["tgt"], None)
        answer = server.send("DELETE", "/memory", json={"pairs": PAIRS}).json()
        assert answer["changed"] == 1
        assert says(server) == (SAYINGS[1], answer["corrections"])


@pytest.mark.parametrize("method", ["POST", "DELETE"])
def test_who_may_change_the_memory(file, method):
    def status(server, **options):
        return server.send(method, "/memory", **{"json": {"pairs": PAIRS}} | options).status_code

    with running(shouting(file)) as server:
        assert status(server) == 403
        assert not server.get("/model").json()["learns"]
    with running(shouting(file), TOKEN, learns=True) as server:
        assert status(server) == status(server, params={"api_key": TOKEN}) == 401
    with running(shouting(file), learns=True, segments=2, body_bytes=500) as server:
        assert status(server, headers={"Origin": "https://other.example"}) == 403
        assert status(server, headers={"Host": "other.example"}) == 403
        assert status(server, headers={"Content-Type": "text/plain"}) == 415
        assert status(server, json={"pairs": [{"src": "a", "tgt": "b"}] * 3}) == 413
        assert status(server, json={"pairs": [{"src": "a", "tgt": "b" * 500}]}) == 413
        asked = {"Origin": "https://other.example", "Access-Control-Request-Method": method}
        assert server.send("OPTIONS", "/memory", headers=asked).status_code == 403
    assert not file.exists()
    with running(shouting(file), TOKEN, learns=True) as server:
        assert status(server, headers={"Authorization": f"Bearer {TOKEN}"}) == 200
    assert file.exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"pairs": [*PAIRS, {"src": "a", "tgt": " "}]}, "pairs.1.tgt: it is empty."),
        ({"pairs": [{"src": "a\ud800", "tgt": "b"}]}, "half of a surrogate pair"),
        ({"pairs": [PAIRS[0] | {"origin": "\ud800"}]}, "pairs.0.origin"),
        ({"pairs": [PAIRS[0] | {"by": "me"}]}, "no field 'by'. Valid: src, tgt, origin."),
        ({"pairs": [{"src": "{name}", "tgt": "{nam}"}]}, "has {nam}, where the source has {name}"),
        ({"pairs": PAIRS, "to": "de"}, "no field 'to'. Valid: pairs, tgt."),
        ({"pairs": PAIRS, "tgt": "fr"}, "Only en to de is"),
    ],
)
def test_a_bad_change_is_explained_and_none_of_it_is_kept(file, body, message):
    with running(shouting(file), learns=True) as server:
        answer = server.post("/memory", **body)
    assert answer.status_code == 422
    assert message in answer.json()["detail"]
    assert not file.exists()


def test_placeholders_may_differ_as_translators_make_them(file):
    pairs = {
        "%s of %s": "%2$s von %1$s",
        "One file": "%(n)d Datei",
        "%(n)d page": "Eine Seite",
        "{n, plural, other {files}}": "{n, plural, other {Dateien}}",
        'A <img alt="cat">': 'Eine <img alt="Katze">',
    }
    with running(shouting(file), learns=True) as server:
        answer = server.post("/memory", pairs=[{"src": s, "tgt": t} for s, t in pairs.items()])
    assert answer.json()["changed"] == len(pairs)


def test_each_language_has_its_own_and_concurrent_reviewers_lose_nothing(file):
    def correct(n):
        return server.post("/memory", pairs=[{"src": f"a {n}", "tgt": "b"}], tgt="fr").ok

    both = [shouting(file, "de"), shouting(file, "fr")]
    with running(both, learns=True) as server, ThreadPoolExecutor(4) as reviewers:
        assert server.post("/memory", pairs=PAIRS).status_code == 422
        assert all(reviewers.map(correct, range(12)))
    logs = [CorrectionLog.of_file(file, "en", tgt) for tgt in ("de", "fr")]
    assert [sum(map(len, log.current().learned)) for log in logs] == [0, 12]
