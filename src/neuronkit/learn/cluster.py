"""A connection to a Dask scheduler, and work that outlasts the loss of a worker."""

import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar

from neuronkit.core.errors import NeuronkitError, setting

Result = TypeVar("Result")

CONNECT_SECONDS, WORKER_SECONDS = 3, 10
MOST_ATTEMPTS = 4


class ClusterError(NeuronkitError):
    """The fault is in the cluster, and not in the table or the options."""


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address

    def threads(self) -> list[str]:
        """The address of each worker, once for each of its threads."""
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ClusterError(
                f"The scheduler at {self.address} has no workers.\n"
                f"Start one with: dask worker {self.address}"
            ) from None
        counts = sorted(self.client.nthreads().items())
        return [worker for worker, count in counts for _ in range(count)]

    def send(self, thing: Any, worker: str) -> Any:
        """By way of the scheduler, since workers may be out of the client's reach."""
        key = f"rows-{uuid.uuid4().hex}"
        return self.client.scatter({key: thing}, [worker], direct=False, timeout=1)[key]

    def surviving(self, work: Callable[[], Result]) -> Result:
        """What a worker held dies with it, so `work` must send again whatever is missing."""
        from distributed import KilledWorker

        for attempt in range(MOST_ATTEMPTS):
            time.sleep(attempt / 2)  # The scheduler needs a moment to notice a loss.
            try:
                return work()
            except (CancelledError, KilledWorker, OSError) as error:
                cause = error
                if self.client.status != "running":
                    raise ClusterError(
                        f"The connection to the scheduler at {self.address} was lost."
                    ) from None
        raise ClusterError(
            f"The workers of {self.address} failed {MOST_ATTEMPTS} times in a row.\n"
            "See their logs. The usual cause is too little memory."
        ) from cause


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    try:
        import distributed
    except ImportError:
        raise ClusterError(
            f'{setting("scheduler")} needs Dask. Install it with: pip install "neuronkit[dask]"'
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise ClusterError("The scheduler's address is empty. Give one as tcp://HOST:8786.")
    try:
        # Given a malformed address, a client would take many seconds to give up.
        distributed.comm.addressing.get_address_host(address)
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ClusterError(
            f"No Dask scheduler answers at {address}.\n"
            "Start one with `dask scheduler`, and give the address that it prints, "
            "such as tcp://HOST:8786."
        ) from None
    try:
        cluster = Cluster(client, address)
        _require_same_version(cluster)
        yield cluster
    finally:
        client.close(timeout=CONNECT_SECONDS)


def _require_same_version(cluster: Cluster) -> None:
    client, own = cluster.client, version("neuronkit")
    cluster.threads()
    try:
        found = {client.run_on_scheduler(version, "neuronkit")}
        found.update(client.run(version, "neuronkit").values())
    except PackageNotFoundError:
        found = set()
    if found != {own}:
        raise ClusterError(
            f"The scheduler at {cluster.address} and all its workers need neuronkit {own}.\n"
            f'Install it there with: pip install "neuronkit[dask]=={own}"'
        )
