import asyncio
import ssl
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from confluent_kafka.schema_registry import SchemaReference
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2

from schemas.events import Erase, Message, Refused
from shopper_ledger.cli import main
from shopper_ledger.cli.doctor.registry import check_registry
from shopper_ledger.cli.registry import InputSettings
from streams.agents.retries import RegistryUnavailable, Retries
from streams.agents.window import Intake
from streams.app import running
from streams.kafka import dead_letters
from tests.ports import free_port
from tests.registry import schema_registry
from tests.scripted import ScriptedReader
from tests.streams.support import ago, metric, records, until

AT = ago(hours=1).replace(microsecond=0)
MAP = ("shopperId=user.id", "text=query", "at=sent")
USER = {"type": "record", "name": "User", "fields": [{"name": "id", "type": ["null", "string"]}]}
USER_PROTO = """
name: "user.proto" syntax: "proto3" message_type {name: "User" field {name: "id" number: 1 type: TYPE_STRING}}
"""
SEARCH_PROTO = """
name: "search.proto" syntax: "proto3" dependency: ["user.proto", "google/protobuf/timestamp.proto"]
enum_type {name: "Kind" value {name: "SEARCH" number: 0} value {name: "VIEW" number: 1}}
message_type {name: "Other"}
message_type {name: "Events" nested_type {
  name: "Search"
  field {name: "user" number: 1 type_name: ".User"}
  field {name: "query" number: 2 type: TYPE_STRING}
  field {name: "sent" number: 3 type_name: ".google.protobuf.Timestamp"}
  field {name: "kind" number: 4 type_name: ".Kind"}
  field {name: "session_id" number: 5 type: TYPE_INT64}
  field {name: "type" number: 6 type: TYPE_STRING}
}}
"""


def avro(registry, shopper, text, kind="SEARCH", type=""):
    registry.register("user", USER)
    fields = {"user": "User", "query": "string", "kind": "string", "type": "string"}
    fields["sent"] = {"type": "long", "logicalType": "timestamp-millis"}
    schema = {
        "type": "record",
        "name": "Search",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }
    value = {"user": {"id": shopper}, "query": text, "sent": AT, "kind": kind, "type": type}
    return registry.avro(schema, value, [SchemaReference("User", "user", 1)])


def protobuf(registry, shopper, text, kind="SEARCH", type=""):
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for source in (USER_PROTO, SEARCH_PROTO):
        pool.Add(text_format.Parse(source, descriptor_pb2.FileDescriptorProto()))
    search = message_factory.GetMessageClass(pool.FindMessageTypeByName("Events.Search"))
    sent = {"seconds": int(AT.timestamp())}
    return registry.protobuf(search(user={"id": shopper}, query=text, sent=sent, kind=kind, type=type))


def json_schema(registry, shopper, text, kind="SEARCH", type=""):
    value = {"user": {"id": shopper}, "query": text, "sent": AT.isoformat(), "kind": kind, "type": type}
    return registry.json(value)


FORMATS = (avro, protobuf, json_schema)


@pytest.fixture
def registry():
    with schema_registry() as server:
        yield server


@pytest.fixture
def decode(registry):
    with InputSettings(schema_registry=registry.url, map=MAP, where=("kind=search",)).decoder() as decode:
        yield decode


@pytest.mark.parametrize("encode", FORMATS)
def test_records_are_mapped_and_filtered_as_json_is_and_a_schema_is_fetched_once(registry, decode, encode):
    found, viewed = encode(registry, "u1", "crème"), encode(registry, "u1", "rug", "VIEW")
    erase = encode(registry, "u1", "", type="ERASE")
    assert decode(found) == Message(shopper_id="u1", text="crème", at=AT)
    registry.fault = 503, b""
    assert decode(viewed) is None
    assert decode(erase) == Erase(shopper_id="u1", at=AT)


@pytest.mark.parametrize("encode", FORMATS)
def test_broken_record_is_refused_without_its_words(registry, decode, encode):
    raw = encode(registry, "u1", "quokka lamp")
    for broken in (raw[: raw.index(b"lamp")], raw[:3], b"\0\0\0\1\0" + raw[5:]):
        with pytest.raises(Refused, match=r"^event: (is not a whole|has a schema that)") as error:
            decode(broken)
        assert "quokka" not in str(error.value)


def test_plain_json_erase_can_share_the_topic(decode):
    assert decode(b'{"type": "erase", "shopperId": "u1"}') == Erase(shopper_id="u1")


@pytest.mark.parametrize(
    "fault",
    [(500, b""), (401, {"error_code": 401}), (403, b""), (404, b"<html>"), (200, b"<html>"), (200, {})],
)
@pytest.mark.parametrize("encode", [avro, protobuf])
def test_fault_of_the_registry_is_never_blamed_on_the_record(registry, decode, encode, fault):
    raw, registry.fault = encode(registry, "u1", "rug"), fault
    with pytest.raises(RegistryUnavailable):
        decode(raw)
    registry.fault = None
    assert decode(raw).text == "rug"


async def test_outage_is_waited_out_with_the_loop_free_and_no_dead_letter(stages, cluster, registry, decode):
    intake = Intake(cluster, stages.table, stages.publisher, Retries(stages.health, "window"), decode)
    record, errors = stages.record(avro(registry, "u1", "rug")), metric("registry_errors_total")
    registry.fault, registry.reads = (503, b""), 0
    registry.answering.clear()
    taking = asyncio.create_task(intake.take([record]))
    await until(lambda: registry.reads)
    assert metric("registry_errors_total") == errors
    registry.answering.set()
    await until(lambda: metric("registry_errors_total") >= errors + 2)
    assert stages.health.unready() == ["started", "schema registry (window)"]
    registry.fault = None
    assert await taking == ["stored"]
    assert stages.health.unready() == ["started"]
    assert await dead_letters.unresolved(cluster) == []


async def test_worker_builds_ledgers_from_all_three_formats(
    cluster, quick_table, publisher, registry, decode
):
    sent = [(None, encode(registry, encode.__name__, "bag for my Nikon")) for encode in FORMATS]
    await publisher.send(cluster.messages_topic, sent)
    reader = ScriptedReader({"bag for my Nikon": "Said Own nikon"})
    async with running(cluster, quick_table, reader, decode=decode):
        for encode in FORMATS:
            profile = await until(lambda name=encode.__name__: quick_table.profile(name))
            assert [fact.value for fact in profile.ledger.facts] == ["nikon"]


@pytest.mark.parametrize("command", [["recover"], ["dead-letters", "--replay"]], ids=" ".join)
async def test_records_refused_without_the_registry_are_taken_again_with_it(
    stages, cluster, publisher, redis_url, registry, command
):
    await publisher.send(cluster.messages_topic, [(None, avro(registry, "u1", "rug"))])
    with InputSettings().decoder() as decode:
        intake = Intake(cluster, stages.table, publisher, Retries(stages.health, "window"), decode)
        await intake.take(await records(cluster, cluster.messages_topic))
    [letter] = await dead_letters.unresolved(cluster)
    assert "--schema-registry" in letter.reason

    registry.login = b"me:hunter2"
    flags = ["--kafka", cluster.brokers, "--topic-prefix", cluster.topic_prefix, "--redis", redis_url]
    flags += ["--schema-registry", registry.url, "--schema-registry-user=me", *(f"--map={m}" for m in MAP)]
    for password, said in (("hunter1", "refused the login"), ("hunter2", "1 stored")):
        runner = CliRunner(env={"SHOPPER_LEDGER_SCHEMA_REGISTRY_PASSWORD": password})
        output = (await asyncio.to_thread(runner.invoke, main, command + flags)).output
        assert said in output
        assert "hunter" not in output
    assert [m.text for m in (await stages.table.explain("u1", datetime.now(UTC))).messages] == ["rug"]


def verdict(url, **settings):
    named = {f"schema_registry_{name}": value for name, value in settings.items()}
    [finding] = check_registry(InputSettings(schema_registry=url, **named))
    return finding.mend or finding.status


def test_doctor_tells_a_wrong_address_from_a_missing_extra(registry, monkeypatch):
    assert verdict(registry.url) == "ok"
    assert "HTTP 404" in verdict(f"{registry.url}/wrong")
    assert "Check that it is running" in verdict(f"http://127.0.0.1:{free_port()}")
    registry.fault = 403, b""
    assert "See that it may read" in verdict(registry.url)
    monkeypatch.setitem(sys.modules, "shopper_ledger.feeds.registry", None)
    assert "shopper-ledger[registry]" in verdict(registry.url)


def test_mutual_tls_needs_the_authority_and_our_certificate(tmp_path):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with schema_registry(tls) as registry:
        assert "--schema-registry-ca" in verdict(registry.url)
        assert "TLS settings" in verdict(registry.url, ca=cert)
        assert verdict(registry.url, ca=cert, cert=cert, key=key) == "ok"
