import os
from unittest.mock import Mock

import psutil
import pytest
import torch

from domainmt.compute import hardware


def test_ram_is_known_without_sysconf_as_on_windows(monkeypatch):
    total = psutil.virtual_memory()._replace(total=2**20)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: total)
    monkeypatch.delattr(os, "sysconf", raising=False)
    assert hardware.ram() == 2**20


@pytest.mark.parametrize(("driver", "device"), [([Mock()], "cuda"), (OSError, "cpu")])
def test_torch_is_asked_for_a_gpu_only_where_there_is_a_driver(monkeypatch, driver, device):
    monkeypatch.setattr(hardware, "sys", Mock(platform="linux"))
    monkeypatch.setattr(hardware, "ctypes", Mock(CDLL=Mock(side_effect=driver)))
    monkeypatch.setattr(hardware, "Path", lambda _: Mock(exists=lambda: False))
    monkeypatch.setattr(hardware, "_has_driver", hardware._has_driver.__wrapped__)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert hardware.device() == device
