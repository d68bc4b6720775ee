"""Running native code where its crash or hang is a finding, not the end of the check."""

import faulthandler
import multiprocessing
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from pyfuthark.binding.sequential import ending

T = TypeVar("T")


class Died(Exception):
    """The message says how, in words that follow "it"."""


def in_child(work: Callable[[], T], timeout: float | None) -> T:
    """What `work` returns or raises in a fork of this process."""
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    child = forking.Process(target=_serve, args=(work, timeout, sender))
    child.start()
    sender.close()
    try:
        answer: T | Exception = receiver.recv()
    except EOFError:
        child.join()
        if child.exitcode == -signal.SIGALRM:
            raise Died(f"gave no result in {timeout:g} s") from None
        raise Died(ending(child.exitcode or 0)) from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve(work: Callable[[], object], timeout: float | None, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    faulthandler.disable()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, timeout or 0)
    try:
        answer = work()
    except Exception as error:
        answer = error
    sender.send(answer)
