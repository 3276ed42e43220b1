import shutil

import pytest

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.memory.corrections import CorrectionLog
from domainmt.pipeline.settings import read_yaml, write_yaml
from domainmt.project.deploying import deploy
from domainmt.project.opening import Options
from domainmt.tracking.packaging import log_ensemble
from domainmt.tracking.store import Store
from tests.projects import CHECKOUT
from tests.servers import running
from tests.tiny import KNOWN

SHOP = KNOWN[4].src


@pytest.fixture(scope="module")
def project(ensemble, tmp_path_factory):
    """German and Dutch have two versions, and the first is champion. French has none."""
    root, params = tmp_path_factory.mktemp("project"), read_yaml(CHECKOUT / "params.yaml")
    (root / "dvc.yaml").touch()
    for tgt in ("de", "fr", "nl"):
        folder, name = root / "languages" / tgt, f"domainmt-{tgt}"
        folder.mkdir(parents=True)
        params["languages"]["tgt"], params["tracking"]["name"] = tgt, name
        write_yaml(folder / "params.yaml", params)
        if tgt != "fr":
            model = shutil.copytree(ensemble.folder, folder / "model")
            stated = model / "backbone" / "backbone.json"
            stated.write_text(stated.read_text().replace('"de"', f'"{tgt}"'))
            register(Store(root, name), name, model)
    return root


def register(store, name, folder):
    run = store.client.create_run(store.experiment_id).info.run_id
    model = log_ensemble(store, run, "routed-sentence", folder, Decoding(engine="torch", beam=1))
    store.client.create_registered_model(name)
    for _ in range(2):
        store.client.create_model_version(name, f"models:/{model}", model_id=model)
    store.client.set_registered_model_alias(name, "champion", "1")


@pytest.mark.slow
def test_each_language_follows_its_own_champion_and_corrections(project):
    def says(tgt):
        answer = server.post(text=SHOP, tgt=tgt).json()
        return answer["model_version"], answer["translations"][0]["text"] == "Verbeterd."

    served = deploy(str(project), None, None, Options(), learns=True)
    german, dutch = served
    with running([german, dutch], learns=True) as server:
        answer = server.post("/memory", pairs=[{"src": SHOP, "tgt": "Verbeterd."}], tgt="nl").json()
        served[dutch].store.client.set_registered_model_alias("domainmt-nl", "champion", "2")
        german.check()
        dutch.check()
        assert (says("de"), says("nl")) == (("1", False), ("2", True))
    log = CorrectionLog.of_project(project / "languages" / "nl", "en", "nl")
    assert log.version == answer["corrections"]


@pytest.mark.slow
def test_one_languages_pairs_are_not_given_to_the_others(project, tmp_path):
    terms = tmp_path / "terms.tsv"
    terms.write_text("cart\tKorb\n")
    with pytest.raises(InputError, match="a column for each language"):
        deploy(str(project), None, None, Options(glossary=terms), learns=False)
    with pytest.raises(InputError, match="--memory is for one language"):
        deploy(str(project), None, None, Options(memory=[terms]), learns=False)
    terms.write_text("en\tde\tnl\ncart\tKorb\tmand\n")
    assert len(deploy(str(project), None, None, Options(glossary=terms), learns=False)) == 2


def test_a_model_with_no_project_learns_only_into_a_named_file(cli, ensemble):
    ran = cli("serve", "--port", 0, "--model", ensemble.folder, "--learn")
    assert ran.code == 2
    assert "Name a file for them with --corrections" in ran.err
