"""Work on a thread, which reports its progress and ends when nobody waits for it any more."""

import asyncio
from collections.abc import AsyncIterator, Callable

import anyio.to_thread
import msgspec

from neuronkit.learn.registry import Status

_SECONDS_BETWEEN_REPORTS = 0.2


class _Abandoned(Exception):
    """Unwinds a learner from inside its progress callback."""


async def job_lines(work: Callable[[Status], bytes]) -> AsyncIterator[bytes]:
    """Lines of JSON: the progress so far, for as long as it takes, and then the reply.

    Starlette cancels this when the page hangs up, which is all that a cancel button does.
    """
    progress, abandoned = {"stage": "Working", "share": 0.0}, False

    def status(stage: str, share: float) -> None:
        if abandoned:
            raise _Abandoned
        progress.update(stage=stage, share=share)

    job = asyncio.create_task(anyio.to_thread.run_sync(work, status, abandon_on_cancel=True))
    try:
        while not (await asyncio.wait([job], timeout=_SECONDS_BETWEEN_REPORTS))[0]:
            yield msgspec.json.encode(progress) + b"\n"
        yield job.result()
    finally:
        abandoned = True
        job.cancel()
