"""Calls of our code where the scheduler's wrappers see nothing: idling, entries, memory, scans."""

from pyfuthark.toolchain.runtime.rewriting import expect, in_functions, replace, substitute
from pyfuthark.toolchain.runtime.sites import Site

_ENTRY = "ret = futrts_entry_"
_CLAIM = "__atomic_fetch_add(&((int64_t *) work_index_mem_"

_LAST_REFERENCE = "            free(block->references);\n"
_AFTER_GUARD = '#include "guard/memory.h"\n'

_QUEUE = "struct subtask_queue {\n"
_AFTER_QUEUE = "/* A subtask that can be executed by a worker */\n"
_LOCK = "pthread_mutex_lock(&subtask_queue->mutex)"
_LOCKS = 5
_STEAL = "subtask_queue_steal(worker_k, &subtask);"
_SLEEP = "{ /* go back to sleep and wait for work */"


def let_workers_spin(c_source: str) -> str:
    """See spinning.h."""
    c_source = replace(c_source, _LOCK, "pf_lock_queue(subtask_queue)", _LOCKS)
    for old, new in {
        _QUEUE: f"{_QUEUE}  int pf_spins;\n",
        _AFTER_QUEUE: f'#include "spinning.h"\n{_AFTER_QUEUE}',
        _STEAL: f"pf_nothing_to_steal(&worker_k->q) ? 1 : {_STEAL}",
        _SLEEP: f"if (!pf_spin(&worker->q, &scheduler->active_work, &worker->dead)) {_SLEEP}",
    }.items():
        c_source = replace(c_source, old, new)
    return c_source


def add_hooks(c_source: str, sites: list[Site]) -> str:
    for old, new in {
        _LAST_REFERENCE: f"pf_probe_unref(ctx, block); {_LAST_REFERENCE}",
        _AFTER_GUARD: f'{_AFTER_GUARD}#include "probe/memory.h"\n',
    }.items():
        c_source = replace(c_source, old, new)
    entries = c_source.count("\nint futhark_entry_") // 2  # declared, then defined
    c_source = substitute(
        c_source,
        rf"{_ENTRY}.*\);$",
        r"pf_enter(&ctx->scheduler); \g<0> pf_leave(&ctx->scheduler);",
        entries,
    )
    scans = sum(site["level"] == "parloop" and site["cutting"] == "never" for site in sites)
    # Once before its loop over blocks, and once in it.
    expect(c_source.count(_CLAIM) == 2 * scans, "its scans claim blocks in a new way")
    return in_functions(c_source, _CLAIM, _report_blocks)


def _report_blocks(loop: str) -> str:
    """See `pf_run_blocks`."""
    loop = substitute(
        loop,
        r"(?s)bool (seq_flag_\d+) = 1;.*?int64_t (start_\d+) = block_idx_\d+ \*"
        r".*?^( +)int64_t (chunk_length_\d+);.*?^\3\}$",
        r"\g<0> if (pf_claim_block(&ctx->scheduler, tid, \2, \4)) \1 = 0;",
    )
    wait = "pf_wait_for_blocks(&ctx->scheduler, tid, {});"
    return substitute(
        loop,
        r"^( +)(while \(!\(old_flag_\d+ == .*\n(?:.*\n)*?\1\})$",
        rf"\1{wait.format('true')} \2 {wait.format('false')}",
    )
