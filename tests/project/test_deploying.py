from dataclasses import replace

import pytest

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.memory.corrections import CorrectionLog
from domainmt.pipeline.settings import read_yaml, write_yaml
from domainmt.project import opening
from domainmt.project.deploying import deploy
from domainmt.project.languages import Language
from domainmt.project.opening import Options
from tests.projects import CHECKOUT
from tests.servers import running
from tests.tiny import KNOWN

SHOP = KNOWN[4].src


class Champion:
    """Stands in for the registry's alias of a language."""

    def __init__(self, ensemble, language):
        self.language, self.number, self.alias = language, "1", self
        self.ensemble = replace(ensemble)
        vars(self.ensemble)["backbone"] = replace(ensemble.backbone, tgt=language.tgt)

    def version(self):
        return self.number

    def find(self, _):
        return opening.Model(self.ensemble, Decoding(engine="torch", beam=1), self.language)


@pytest.fixture
def champions(ensemble, tmp_path, monkeypatch):
    found, params = [], read_yaml(CHECKOUT / "params.yaml")
    for tgt in ("de", "fr"):
        (tmp_path / tgt).mkdir()
        params["languages"]["tgt"] = tgt
        write_yaml(tmp_path / tgt / "params.yaml", params)
        found.append(Champion(ensemble, Language(tmp_path, tmp_path / tgt)))
    monkeypatch.setattr("domainmt.project.deploying.find_followed", lambda *_: found)
    return found


def test_each_language_follows_its_own_champion_and_corrections(champions, tmp_path):
    def says(tgt):
        answer = server.post(text=SHOP, tgt=tgt).json()
        return answer["model_version"], answer["translations"][0]["text"] == "Corrigé."

    deployments = list(deploy(None, None, None, Options(), learns=True))
    with running(deployments, learns=True) as server:
        answer = server.post("/memory", pairs=[{"src": SHOP, "tgt": "Corrigé."}], tgt="fr").json()
        champions[1].number = "2"
        deployments[1].check()
        assert (says("de"), says("fr")) == (("1", False), ("2", True))
    assert CorrectionLog.of_project(tmp_path / "fr", "en", "fr").version == answer["corrections"]


def test_one_languages_pairs_are_not_given_to_the_others(champions, tmp_path):
    terms = tmp_path / "terms.tsv"
    terms.write_text("cart\tKorb\n")
    with pytest.raises(InputError, match="a column for each language"):
        deploy(None, None, None, Options(glossary=terms), learns=False)
    with pytest.raises(InputError, match="--memory is for one language"):
        deploy(None, None, None, Options(memory=[terms]), learns=False)
    terms.write_text("en\tde\tfr\ncart\tKorb\tpanier\n")
    assert len(deploy(None, None, None, Options(glossary=terms), learns=False)) == 2


def test_a_model_with_no_project_learns_only_into_a_named_file(cli, ensemble):
    ran = cli("serve", "--port", 0, "--model", ensemble.folder, "--learn")
    assert ran.code == 2
    assert "Name a file for them with --corrections" in ran.err
