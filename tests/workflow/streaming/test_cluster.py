import socket
import sys

import pytest
from distributed import LocalCluster

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.model_file import dumps
from neuronkit.evaluation import validation
from neuronkit.learn import cluster as connection
from neuronkit.learn.perceptron import learner as mixing
from neuronkit.workflow.fitting import fit_table


def local_cluster(n_workers, processes=False):
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        n_workers=n_workers,
        threads_per_worker=1,
        processes=processes,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


def tasks_run(cluster):
    return [worker.state.executed_count for worker in cluster.workers.values()]


@pytest.mark.parametrize("stream", [True, False])
def test_mixing_learns_as_well_as_one_machine(stream, cluster, animals, accuracy, monkeypatch):
    monkeypatch.setattr("neuronkit.learn.shards.SHARD_CELLS", 100_000)
    table, before = animals(30_000), tasks_run(cluster)
    options = {"model": "perceptron", "validate": False, "stream": stream}
    mixed = fit_table(table, "kind", scheduler=cluster.scheduler_address, **options)
    assert accuracy(mixed) == pytest.approx(
        accuracy(fit_table(table, "kind", **options)), abs=0.005
    )
    assert all(now > then for now, then in zip(tasks_run(cluster), before, strict=True))


@pytest.mark.parametrize("model", ["scorecard", "checklist", "mp-neuron", "perceptron", "mlp"])
def test_folds_on_a_cluster_give_the_same_results(model, cluster, patients):
    options = {"model": model} | ({"epochs": 3} if model in ("perceptron", "mlp") else {})
    table, before = patients.drop(columns="ward"), sum(tasks_run(cluster))
    spread = fit_table(table, "state", scheduler=cluster.scheduler_address, **options)
    assert spread.held_out == fit_table(table, "state", **options).held_out
    assert sum(tasks_run(cluster)) >= before + 5


def test_a_card_from_parts_is_the_same_on_a_cluster(cluster, animals, tmp_path, small_parts):
    table, before = animals().query("kind != 'fox'"), sum(tasks_run(cluster))
    table[:2000].to_csv(tmp_path / "part1.csv", index=False)
    table[2000:].to_parquet(tmp_path / "part2.parquet")
    alone, spread = (
        fit_table(tmp_path / "part*", "kind", stream=True, scheduler=address)
        for address in (None, cluster.scheduler_address)
    )
    assert spread.as_json() == alone.as_json()
    assert spread.held_out.rows < spread.training.rows == len(table)
    assert sum(tasks_run(cluster)) >= before + 5


def test_a_killed_worker_changes_nothing(animals, monkeypatch):
    """The workers are processes here, so they share no memory with the client."""
    monkeypatch.setattr(mixing, "LEAST_ROWS_IN_A_PARTITION", 1000)
    table, killed = animals(), []
    options = {"model": "perceptron", "epochs": 4, "validate": False}
    with local_cluster(2, processes=True) as cluster:
        options["scheduler"] = cluster.scheduler_address
        expected = fit_table(table, "kind", **options)

        def kill(stage, share):
            if stage == "Learning" and share and not killed:
                killed.append(nanny := cluster.workers[0])
                nanny._on_worker_exit = _no_restart
                cluster.sync(nanny.process.process.kill)

        result = fit_table(table, "kind", status=kill, **options)
        assert len(cluster.scheduler.workers) == 1
    assert dumps(result.network) == dumps(expected.network)


async def _no_restart(exit_code):
    pass


def test_folds_outlast_a_worker(patients, monkeypatch):
    options, learn = {"model": "mlp", "epochs": 2}, validation._learn_without
    expected = fit_table(patients, "state", **options)
    with local_cluster(2) as cluster:
        victims = [cluster.workers[0].address]

        def _learn_without(*arguments):
            if victims:
                cluster.sync(cluster.scheduler.remove_worker, victims.pop(), stimulus_id="lost")
            return learn(*arguments)

        _learn_without.__module__, _learn_without.__qualname__ = learn.__module__, learn.__name__
        monkeypatch.setattr(validation, "_learn_without", _learn_without)
        result = fit_table(patients, "state", scheduler=cluster.scheduler_address, **options)
    assert not victims
    assert result.held_out == expected.held_out


def test_a_lost_scheduler_is_a_message(animals):
    with local_cluster(1) as cluster:

        def stop(stage, share):
            if stage == "Learning" and share:
                cluster.close()

        with pytest.raises(NeuronkitError, match="was lost"):
            fit_table(animals(), "kind", scheduler=cluster.scheduler_address, status=stop)


def test_an_unreachable_scheduler_is_refused_before_reading(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(NeuronkitError, match=f"No Dask scheduler answers at {address}"):
            fit_table({}, "y", scheduler=address)


def test_a_cluster_without_workers_or_of_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(connection, "WORKER_SECONDS", 0.2)
    with local_cluster(0) as empty, pytest.raises(NeuronkitError, match="has no workers"):
        fit_table({}, "y", scheduler=empty.scheduler_address)
    monkeypatch.setattr("distributed.Client.run", lambda *_: {"worker": "0.0.0"})
    with pytest.raises(NeuronkitError, match="all its workers need neuronkit"):
        fit_table({}, "y", scheduler=cluster.scheduler_address)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(NeuronkitError, match=r'pip install "neuronkit\[dask\]"'):
        fit_table({}, "y", scheduler="unused")


def test_a_malformed_address_starts_no_client(monkeypatch):
    monkeypatch.delattr("distributed.Client")
    with pytest.raises(NeuronkitError, match="such as tcp://HOST:8786"):
        fit_table({}, "y", scheduler="nonsense://")
