import zipfile

import pytest

from pyfuthark.support import limits


def test_an_archive_is_refused_only_if_it_is_large_and_out_of_proportion(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(4 * limits.MIB))
    limits.check_archive(path)
    with pytest.raises(ValueError, match="more than 2 MiB, which is the limit"):
        limits.check_archive(path, most=2 * limits.MIB)
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", limits.MIB)
    with pytest.raises(ValueError, match="more than 500 times its size"):
        limits.check_archive(path)
    limits.check_unpacked(4 * limits.MIB, stored=limits.MIB)
