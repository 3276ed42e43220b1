import os

import psutil

from domainmt.compute import hardware


def test_ram_is_known_without_sysconf_as_on_windows(monkeypatch):
    total = psutil.virtual_memory()._replace(total=2**20)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: total)
    monkeypatch.delattr(os, "sysconf", raising=False)
    assert hardware.ram() == 2**20
