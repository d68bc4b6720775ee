"""The edits to Futhark's scheduler that let its workers spin. See spinning.h."""

from pyfuthark.toolchain.runtime.rewriting import replace

_QUEUE = "struct subtask_queue {\n"
_AFTER_QUEUE = "/* A subtask that can be executed by a worker */\n"
_LOCK = "pthread_mutex_lock(&subtask_queue->mutex)"
_LOCKS = 5
_STEAL = "subtask_queue_steal(worker_k, &subtask);"
_SLEEP = "{ /* go back to sleep and wait for work */"


def let_workers_spin(c_source: str) -> str:
    c_source = replace(c_source, _LOCK, "pf_lock_queue(subtask_queue)", _LOCKS)
    for old, new in {
        _QUEUE: f"{_QUEUE}  int pf_spins;\n",
        _AFTER_QUEUE: f'#include "spinning.h"\n{_AFTER_QUEUE}',
        _STEAL: f"pf_nothing_to_steal(&worker_k->q) ? 1 : {_STEAL}",
        _SLEEP: f"if (!pf_spin(&worker->q, &scheduler->active_work, &worker->dead)) {_SLEEP}",
    }.items():
        c_source = replace(c_source, old, new)
    return c_source
