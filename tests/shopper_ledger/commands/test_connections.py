"""Reaching Redis and Kafka as real clusters have them, with no secret in any error."""

import subprocess
import sys

import pytest
import redis

from schemas.profile import Profile
from shopper_ledger.embedded import redis_server
from tests.ports import free_port

SECRET = "s3cret-hunter2"


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A Redis whose TLS port has a user who may only read ledgers. Gives that port and its certificate."""
    folder = tmp_path_factory.mktemp("tls")
    cert, key, port = folder / "cert.pem", folder / "key.pem", free_port()
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    options = ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with redis_server(options=list(map(str, options))) as url, redis.Redis.from_url(url) as client:
        client.set("ledger:u1", Profile(shopper_id="u1").model_dump_json())
        client.execute_command("ACL", "SETUSER", "search", "on", f">{SECRET}", "~ledger:*", "+get")
        client.execute_command("ACL", "SETUSER", "default", "off")
        yield port, cert


def test_login_in_a_rediss_url_works(cli, tls):
    port, cert = tls
    result = cli("show", "u1", "--redis", f"rediss://search:{SECRET}@127.0.0.1:{port}/0", "--redis-ca", cert)
    assert (result.exit_code, result.stdout[:10]) == (0, "Shopper u1")


def test_login_in_variables_works(cli, tls):
    port, cert = tls
    values = {"": f"rediss://127.0.0.1:{port}", "_USER": "search", "_PASSWORD": SECRET, "_CA": str(cert)}
    result = cli("show", "u1", env={f"SHOPPER_LEDGER_REDIS{name}": value for name, value in values.items()})
    assert (result.exit_code, result.stdout[:10]) == (0, "Shopper u1")


def test_refused_login_is_one_line_with_no_secret(tls):
    # In its own process: redis-py leaves the TLS socket of a refused login to the garbage collector.
    port, cert = tls
    arguments = ["show", "u1", "--redis", f"rediss://search:{SECRET}x@127.0.0.1:{port}", "--redis-ca", cert]
    result = subprocess.run(
        [sys.executable, "-m", "shopper_ledger", *arguments], capture_output=True, text=True
    )
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: Redis refused the login.")
    assert (result.returncode, result.stdout, "hunter2" in line) == (1, "", False)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("show u1 --redis rediss://search:{secret}@127.0.0.1:{port}", "with --redis-ca"),
        ("show u1 --redis redis://search:{secret}@127.0.0.1:{port}", "needs rediss://"),
        ("show u1 --redis redis://search:{secret}@127.0.0.1:{port} --redis-ca {cert}", "in the clear"),
        ("explain u1 --redis rediss://search:{secret}@127.0.0.1:{port} --redis-ca {cert}", "may not do that"),
        ("show u1 --redis redis://search:{secret}@127.0.0.1:{closed}", "Cannot reach Redis"),
        ("show u1 --redis redis://search:{secret}/x@127.0.0.1:{closed}", "percent-encode"),
        ("show u1 --redis search:{secret}@127.0.0.1:{closed}", "--redis (SHOPPER_LEDGER_REDIS)"),
        ("show u1 --redis redis://:{secret}@127.0.0.1:{closed}?colour=red", "bad option"),
        ("show u1", "Say where Redis is"),
        ("publish {file} --kafka me:{secret}@127.0.0.1:{closed}", "no scheme or login"),
        ("publish {file} --kafka 127.0.0.1:{closed} --kafka-password {secret}", "SASL needs both"),
        ("publish {file} --kafka 127.0.0.1:{closed} --kafka-user me --kafka-password {secret}", "Cannot use"),
        ("build {file} --model http://127.0.0.1:{closed}/v1 --server-key {secret}", "server"),
    ],
)
def test_failure_says_what_to_do_and_shows_no_secret(cli, tls, closed_port, events, arguments, advice):
    values = {"secret": SECRET, "port": tls[0], "cert": tls[1], "closed": closed_port, "file": events("rug")}
    result = cli(*(part.format(**values) for part in arguments.split()))
    assert result.exit_code in (1, 2)
    assert advice in result.stderr
    assert "hunter2" not in result.output
