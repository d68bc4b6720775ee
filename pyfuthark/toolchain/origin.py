"""All that a program is made from, by which another process or release can have it too."""

import functools
from dataclasses import asdict, dataclass
from pickle import UnpicklingError
from typing import Any

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.cache import digest

PICKLE_VERSION = 1


@dataclass(frozen=True, eq=False)
class Origin:
    name: str
    sources: dict[str, str]
    futhark_version: str
    safe: bool
    fast_math: bool
    directory: str = ""  # where it was last seen built

    @classmethod
    def of(cls, build: Build) -> "Origin":
        options = build.safe, build.fast_math
        return cls(build.name, build.sources, build.futhark_version, *options, str(build.directory))

    @functools.cached_property
    def identity(self) -> str:
        """What an opaque value belongs to: these texts, whatever their names, and this compiler."""
        return digest(sorted(self.sources.values()), self.futhark_version)

    def __str__(self) -> str:
        sources = digest(sorted(self.sources.values()))[:8]
        return f"{self.name} (sources {sources}, Futhark {self.futhark_version})"

    def require_same(self, of_value: "Origin") -> None:
        if of_value.identity != self.identity:
            raise TypeError(
                f"this value comes from another program, or another build of this one: "
                f"it belongs to {of_value}, not to {self}"
            )

    def made(self, build: Build) -> bool:
        theirs = Origin.of(build).identity, build.safe, build.fast_math
        return theirs == (self.identity, self.safe, self.fast_math)

    def rebuilt(self, why: str) -> Build:
        """By its own compiler if that is here, so that its values stay valid."""
        from pyfuthark.toolchain.building import build_from_sources

        try:
            return build_from_sources(
                self.name, self.sources, self.futhark_version, self.safe, self.fast_math
            )
        except ToolchainError as error:
            raise ToolchainError(f"{why}, so it must be rebuilt, but {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        fields = asdict(self)
        return unpickled, (PICKLE_VERSION, fields, digest(fields))


def unpickled(version: int, fields: dict[str, Any], checksum: str) -> Origin:
    """Pickles name this function, so it must not move."""
    if version != PICKLE_VERSION:
        raise UnpicklingError(f"this pickle has format {version}, from a later pyfuthark: upgrade")
    if digest(fields) != checksum:
        raise UnpicklingError("this pickle of a Futhark program or value is damaged")
    return Origin(**fields)
