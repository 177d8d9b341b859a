"""Apache Kafka on loopback, through `scripts/kafka`."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from shopper_ledger.embedded import TIED_TO_STDIN
from tests.ports import free_port

SCRIPT = Path(__file__).parents[1] / "scripts" / "kafka"
START_SECONDS = 120
NO_JARS = "Apache Kafka's jars cannot be had (`scripts/kafka --fetch` says why)"


@cache
def jars_are_there():
    """Fetches them if need be. CI must never pass without them."""
    fetch = subprocess.run([SCRIPT, "--fetch"], capture_output=True, text=True, check=False)
    if fetch.returncode and os.environ.get("CI") == "true":
        pytest.fail(f"{NO_JARS}, and CI=true needs them.\n{fetch.stderr}", pytrace=False)
    return fetch.returncode == 0


class Node:
    """One broker, which keeps its port and its data through restarts. It cannot outlive this process."""

    def __init__(self, folder, settings, port=None):
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.data, self.log = folder / f"data-{self.port}", folder / f"kafka-{self.port}.log"
        self._settings = {"log.dirs": self.data} | settings
        self._process = None

    def start(self):
        settings = [f"{name}={value}" for name, value in self._settings.items()]
        with self.log.open("wb") as output:
            self._process = subprocess.Popen(
                ["sh", "-c", TIED_TO_STDIN, "sh", SCRIPT, str(self.port), *settings],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def wait(self):
        deadline = time.monotonic() + START_SECONDS
        while "Kafka Server started" not in (log := self.log.read_text()):
            assert self._process.poll() is None and time.monotonic() < deadline, log[-3000:]
            time.sleep(0.05)

    def kill(self):
        with self._process:
            self._process.kill()

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    @contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()
            self.wait()


@contextmanager
def kafka_nodes(count=1, settings=None, ports=None):
    """A cluster's running nodes, each both broker and controller."""
    ports = ports or [free_port() for _ in range(count)]
    controllers = [free_port() for _ in ports]
    common = {
        "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, p in enumerate(controllers, 1)),
        "offsets.topic.replication.factor": count,
        # A killed node is fenced, and so replaced as leader and let in again, only after this long.
        "broker.session.timeout.ms": 3000,
        "broker.heartbeat.interval.ms": 500,
    }
    with TemporaryDirectory(prefix="shopper-ledger-kafka-") as folder, ExitStack() as stack:
        nodes = []
        for number, (port, controller) in enumerate(zip(ports, controllers, strict=True), 1):
            own = common | {"node.id": number} | (settings or {})
            listeners = f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}"
            own["listeners"] = ",".join(filter(None, [listeners, own.get("listeners")]))
            nodes.append(Node(Path(folder), own, port))
            nodes[-1].start()
            stack.callback(nodes[-1].kill)
        for node in nodes:
            node.wait()
        yield nodes


@contextmanager
def kafka_node():
    """The address of one running node."""
    with kafka_nodes() as [node]:
        yield node.address


@contextmanager
def secured_node(folder):
    """A running node that, at `secure_address`, also has TLS by `authority`, SCRAM, OAUTHBEARER and ACLs."""
    address = f"127.0.0.1:{free_port()}"
    cert, key, keystore = (folder / f"{name}.pem" for name in ("cert", "key", "keystore"))
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    keystore.write_text(key.read_text() + cert.read_text())
    security = "org.apache.kafka.common.security"
    settings = {
        "listeners": f"SASL_SSL://{address}",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{security}.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
            f'{security}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "log.cleaner.backoff.ms": 500,
    }
    with kafka_nodes(settings=settings) as [node]:
        node.secure_address, node.authority = address, cert
        yield node
