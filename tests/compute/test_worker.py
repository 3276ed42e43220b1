from dataclasses import replace

import pytest

from domainmt.compute.worker import Job
from domainmt.errors import InputError


def test_a_node_without_the_projects_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="same path on every node"):
        Job.of(abs, 1, tmp_path / "unseen").run(1)


def test_a_node_with_other_code_is_named(tmp_path):
    with pytest.raises(InputError, match="another version"):
        replace(Job.of(abs, 1, tmp_path), code="other").run(1)
