import pytest


@pytest.fixture(scope="package")
def cluster():
    distributed = pytest.importorskip("distributed")
    # By default, a cluster gives up on a killed worker that a busy machine is slow to restart.
    patience = pytest.importorskip("dask").config.set(
        {
            "distributed.deploy.lost-worker-timeout": "1h",
            "distributed.worker.profile.enabled": False,
        }
    )
    with (
        patience,
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    """A client of two worker processes, which isn't the default one."""
    from distributed import Client

    with Client(cluster, set_as_default=False, direct_to_workers=True) as client:
        client.wait_for_workers(2, timeout=120)
        yield client
