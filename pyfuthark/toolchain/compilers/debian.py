"""Futhark from a newer Debian suite, unpacked beside the libraries that it needs."""

import platform
import shutil
import tempfile
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.compilers import commands

# forky's compiler gives source locations, but forky moves; trixie is the fixed fallback.
SUITES = ("forky", "trixie")

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_LAUNCHER = Path(__file__).with_name("debian_launcher.sh")
_TIMEOUT_S = 600


def is_debian() -> bool:
    has_apt = _KEYRING.exists() and shutil.which("apt-get") is not None
    return has_apt and platform.freedesktop_os_release()["ID"] == "debian"


def fetch_package(suite: str, directory: Path) -> None:
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        apt = _private_apt(suite, Path(scratch))
        commands.output_of([*apt, "update", "--error-on=any"], _TIMEOUT_S)
        # Nothing counts as installed, so apt resolves every library, libc included.
        download = ["install", "--download-only", "--no-install-recommends", "--yes", "futhark"]
        commands.output_of([*apt, *download], _TIMEOUT_S)
        for package in Path(scratch, "cache/archives").glob("*.deb"):
            commands.output_of(["dpkg-deb", "--extract", package, directory / "root"])
    launcher = directory / "futhark"
    shutil.copyfile(_LAUNCHER, launcher)
    launcher.chmod(0o755)
    commands.output_of([launcher, "--version"], commands.VERSION_TIMEOUT_S)


def _private_apt(suite: str, scratch: Path) -> list[str]:
    """An apt-get command that sees only `suite`, and writes only under `scratch`."""
    for name in ("parts", "lists/partial", "cache/archives/partial"):
        (scratch / name).mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {_mirror()} {suite} main\n")
    # The machine's hooks would act on the machine's own directories.
    (scratch / "apt.conf").write_text("#clear APT::Update;\n#clear APT::Default-Release;\n")
    places = {
        "Dir::Etc::SourceList": "sources.list",
        "Dir::Etc::SourceParts": "parts",
        "Dir::Etc::Preferences": "preferences",
        "Dir::Etc::PreferencesParts": "parts",
        "Dir::State::Lists": "lists",
        "Dir::State::status": "status",
        "Dir::State::extended_states": "extended_states",
        "Dir::Cache": "cache",
    }
    options = [f"--option={key}={scratch / name}" for key, name in places.items()]
    return ["apt-get", f"--config-file={scratch / 'apt.conf'}", *options]


def _mirror() -> str:
    """Where this machine gets its own release from."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    listing = commands.output_of(
        ["apt-get", "indextargets", "--no-release-info", "--format", fields]
    )
    mirrors = [
        uri
        for uri, *rest in map(str.split, listing.splitlines())
        if rest in ([release, "main"], ["stable", "main"], ["testing", "main"])
    ]
    if not mirrors:
        raise ToolchainError("apt's sources name no Debian mirror")
    # Vendors' repositories use the same release names, but seldom the same path.
    return next((uri for uri in mirrors if uri.endswith("/debian/")), mirrors[0])
