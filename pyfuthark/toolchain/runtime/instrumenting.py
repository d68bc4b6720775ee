"""Every edit between the C that Futhark generates and the C that is compiled, in order."""

from collections.abc import Collection

from pyfuthark.toolchain.runtime.hooks import add_hooks, let_workers_spin
from pyfuthark.toolchain.runtime.line_marks import mark_lines
from pyfuthark.toolchain.runtime.overlap import tell_blocks_apart
from pyfuthark.toolchain.runtime.rewriting import generated_by
from pyfuthark.toolchain.runtime.sites import Sites, instrument
from pyfuthark.toolchain.runtime.splice import splice
from pyfuthark.toolchain.runtime.traits import traits_of


def instrumented(generated: str, futhark_version: str, files: Collection[str]) -> tuple[str, Sites]:
    """The C to compile, and its tasks and loops. `files` are the program's sources."""
    c_source = splice(generated, futhark_version)
    with generated_by(futhark_version):
        c_source, sites = instrument(let_workers_spin(c_source), traits_of(generated))
        c_source = tell_blocks_apart(add_hooks(c_source, sites["sites"]))
        return mark_lines(c_source, sites["sites"], files), sites
