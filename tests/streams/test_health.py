import httpx

from streams.telemetry.health import Health, serving
from streams.telemetry.metrics import API_REGISTRY, DEFINITIONS


def test_outage_is_unready_and_only_a_stalled_loop_is_unhealthy():
    health = Health()
    with serving(health, "127.0.0.1", 0) as port, httpx.Client(trust_env=False) as client:

        def probes():
            return [
                client.get(f"http://127.0.0.1:{port}/{path}").status_code for path in ("healthz", "readyz")
            ]

        assert probes() == [200, 503]
        health.mark("started", ready=True)
        health.beat("window")
        assert probes() == [200, 200]
        health.mark("redis", ready=False)
        assert probes() == [200, 503]
        health.mark("redis", ready=True)
        health.beat("window", within=-1)
        assert probes() == [503, 503]
        exposed = client.get(f"http://127.0.0.1:{port}/metrics").text
    apis = "".join(family.name for family in API_REGISTRY.collect())
    own = [metric for metric in DEFINITIONS if metric.name.removesuffix("_total") not in apis]
    assert own and all(f"# TYPE {metric.name} {metric.kind}" in exposed for metric in own)
