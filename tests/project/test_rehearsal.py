import os
import sys

import pytest

from domainmt.engines.choice import is_native
from tests.projects import sh


@pytest.mark.slow
def test_after_a_rehearsal_nothing_is_left_to_compile(trained, tmp_path):
    if not is_native(backbone := trained("t5")):
        pytest.skip("needs the native engine")
    script = f"""
import logging, pathlib, sys
logging.basicConfig(level="INFO", stream=sys.stdout)
from domainmt.models.backbone import Backbone
from domainmt.memory.store import Store
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.training import examples, loop, recipe
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator
backbone, pairs = Backbone.open(pathlib.Path("{backbone.location}")), [Pair("tree dose", "Baum")]
text = examples.Examples.encode(pairs, backbone.codec)
loop.train(backbone, text, text, recipe.Recipe(dropout=0.0, precision="int8"), 1)
translator = Translator(Ensemble.of(backbone), memory=Store.anew(pairs))
print(list(translator.translate([Segment("tree dose."), Segment("river")])))"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    sh(tmp_path, sys.executable, "-m", "domainmt.project.rehearsal", env=env)
    assert "Compiling" not in (told := sh(tmp_path, sys.executable, "-c", script, env=env))
    assert "Match(src='tree dose'" in told
