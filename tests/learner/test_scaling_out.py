from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil

from tests.crashes import check, feed
from tests.postgres import cluster, execute
from tests.serving import Server, chips, serve, until

TEST = chips(1, seed=1)


def test_workers_share_one_learner_and_one_set_of_metrics_and_end_with_their_parent(tmp_path):
    with serve(tmp_path, "--workers", 2) as server:
        prefixes, sent = set(), 0
        version = server.learn(chips(3))["model_version"]

        def both_have_answered():
            nonlocal sent
            answer = httpx.post(f"{server.url}/classify", content=TEST[0][0], trust_env=False)
            assert answer.json()["model_version"] == version
            prefixes.add(answer.headers["x-request-id"].split("-")[0])
            sent += 1
            return len(prefixes) == 2

        until(both_have_answered)
        until(
            lambda: server.metrics()["sarstream_requests_total", "POST", "/classify", "200"] == sent
        )
        assert len(server.events("learning")) == 1
        server.http.close()
        children = server.processes[1:]
        server.process.kill()
        until(lambda: not any(map(alive, children)))


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_replicas_outlive_their_learner_and_their_database(postgres, tmp_path):
    url, acknowledged, stopping = postgres.new_database(), {}, []
    with ExitStack() as stack:
        replicas = [Server(tmp_path / "unused", "--database-url", url) for _ in range(3)]
        for replica in replicas:
            stack.callback(replica.stop)
        for replica in replicas:
            replica.ready().learn(chips(1, seed=replica.port))
        pool = stack.enter_context(ThreadPoolExecutor(3))
        stack.callback(stopping.append, True)
        feeders = [
            pool.submit(feed, replica, acknowledged, lambda: stopping) for replica in replicas
        ]

        [leader] = [replica for replica in replicas if replica.events("learning")]
        until(lambda: len(acknowledged) > 60)
        psutil.Process(leader.events("learning")[0]["pid"]).kill()
        until(lambda: sum(len(replica.events("learning")) for replica in replicas) == 2)
        version = leader.model()["latest"]
        until(lambda: leader.model()["latest"] > version)

        postgres.crash()
        try:
            for replica in replicas:
                refused = replica.add(TEST)
                assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
                assert replica.classify(TEST)["predictions"]
                assert replica.metrics()["sarstream_store_up"] == 0
        finally:
            postgres.start()
        before = len(acknowledged)
        until(lambda: len(acknowledged) > before + 60)
        stopping.append(True)
        for feeder in feeders:
            feeder.result()

        check(replicas[0], acknowledged)
        latest = replicas[0].model()["latest"]
        until(lambda: {replica.classify(TEST)["model_version"] for replica in replicas} == {latest})
        replicas[1].http.put("/model/pin", json={"version": latest - 1}).raise_for_status()
        until(lambda: {r.classify(TEST)["model_version"] for r in replicas} == {latest - 1})
    assert not (tmp_path / "unused").exists()


def test_a_url_with_two_hosts_follows_a_failover(tmp_path):
    with cluster() as primary:
        direct = primary.new_database()
        with cluster(primary) as standby:
            execute(
                direct,
                "ALTER SYSTEM SET synchronous_standby_names = '*'",
                "SELECT pg_reload_conf()",
            )
            url = direct.replace(primary.address, f"{standby.address},{primary.address}")
            with serve(tmp_path, "--database-url", url) as server:
                version = server.learn(chips(3))["model_version"]
                primary.crash()
                assert server.add(TEST).status_code == 503
                assert server.classify(TEST)["model_version"] == version
                standby.promote()
                assert server.learn(TEST)["model_version"] > version
                assert server.model()["samples"] == 12
