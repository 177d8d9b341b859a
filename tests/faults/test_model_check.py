"""The real worker, with a real `compact` beside a model server that finds nothing."""

import json
import threading
from http.server import ThreadingHTTPServer

from tests.extractors.test_server import Handler, completion
from tests.faults.rig import Process
from tests.streams.support import until

NOTHING = json.dumps({"intents": [], "shopperFacts": [], "people": [], "sensitive": []})


async def test_poor_model_stops_the_worker_with_its_score_unless_the_check_is_off(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer = [], lambda _: completion(NOTHING)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def start(**more):
            settings = rig.settings | {
                "model": f"http://127.0.0.1:{server.server_port}",
                "model_timeout": 120,
            }
            log = tmp_path / f"worker-{len(rig.processes)}.log"
            rig.processes.append(Process(["shopper_ledger", "worker"], settings | more, log))
            return rig.processes[-1]

        try:
            checked = start()
            await until(lambda: not checked.alive())
            assert checked.popen.returncode == 1
            last = checked.log.read_text().splitlines()[-1]
            assert "reads 10 of 40" in last and "--model compact" in last and "--no-model-check" in last
            await until(start(model_check=False).ready)
        finally:
            server.shutdown()
