"""A pytest plugin that swaps `pca.fut` for a build that checks every index, even #[unsafe] ones."""

import os

import pytest

from pyfuthark.binding import shipped
from pyfuthark.toolchain.building import build
from pyfuthark.toolchain.shipped import shipped_build, source_path


@pytest.fixture(scope="session", autouse=True)
def checked_kernel():
    with pytest.MonkeyPatch.context() as patch:
        # Optimising the checks takes the C compiler longer than the tests take to run them.
        # At -O0 zig adds UBSan, which trips on unused shifts that Futhark hoists out of branches.
        flags = f"{os.environ.get('PYFUTHARK_CFLAGS', '')} -O0 -fno-sanitize=undefined"
        patch.setenv("PYFUTHARK_CFLAGS", flags)
        checked = build(source_path("pca"), safe=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            shipped, "shipped_build", lambda name: checked if name == "pca" else shipped_build(name)
        )
        assert shipped.shipped_library("pca").build == checked
        yield
