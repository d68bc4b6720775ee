"""Every edit between the C that Futhark generates and the C that is compiled, in order."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pyfuthark.toolchain.runtime.chains import with_chains
from pyfuthark.toolchain.runtime.hooks import add_hooks, let_workers_spin
from pyfuthark.toolchain.runtime.line_marks import Mark, mark_lines, mark_number
from pyfuthark.toolchain.runtime.origins import credit_allocations
from pyfuthark.toolchain.runtime.overlap import tell_blocks_apart
from pyfuthark.toolchain.runtime.rewriting import generated_by
from pyfuthark.toolchain.runtime.sites import Sites, instrument
from pyfuthark.toolchain.runtime.slow_loops import Loop, SlowLoop, loops_of, slow_loops
from pyfuthark.toolchain.runtime.splice import splice
from pyfuthark.toolchain.runtime.statements import statements_of
from pyfuthark.toolchain.runtime.traits import traits_of
from pyfuthark.toolchain.runtime.tuning import tune


class Instrumented(NamedTuple):
    c_source: str
    sites: Sites
    marks: list[Mark]
    origins: list[str]
    has_chains: bool
    loops: list[Loop]

    def slow_loops(self, remarks: Iterable[tuple[str, str]]) -> list[SlowLoop]:
        """`remarks` are what the C compiler said of `c_source`, each with the file it named."""
        marked = ((mark_number(file), words) for file, words in remarks)
        return slow_loops(self.loops, ((self.marks[n].loop, w) for n, w in marked if n is not None))


def instrumented(
    generated: str, dump: str, futhark_version: str, sources: Mapping[str, str]
) -> Instrumented:
    """`dump` is what `futhark dev` prints after `chains.PASSES`."""
    generated, has_chains = with_chains(generated, dump)
    c_source = tune(splice(generated, futhark_version), sources.values())
    with generated_by(futhark_version):
        c_source, sites = instrument(let_workers_spin(c_source), traits_of(generated))
        c_source = tell_blocks_apart(add_hooks(c_source, sites["sites"]))
        program = statements_of(c_source, sites["sites"], sources)
        origins = credit_allocations(program, sources)
        c_source, loops = f"#define PF_ORIGINS {len(origins)}\n{c_source}", loops_of(program)
        c_source, marks = mark_lines(c_source, program, loops)
    return Instrumented(c_source, sites, marks, origins, has_chains, loops)
