"""Logins and ACLs, on Apache Kafka behind TLS."""

import base64
import json
import re
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from confluent_kafka import admin as librdkafka

from schemas.events import Erase
from shopper_ledger.cli.settings import KafkaSettings
from streams.agents import recovery
from streams.app import Options, running
from streams.kafka.cluster import KafkaUnavailable
from streams.kafka.publisher import Publisher
from streams.kafka.topics import WrongTopic
from tests.scripted import ScriptedReader
from tests.streams.support import ago, all_stored, committed, records, search, shopper_ledger, until

SECRET = "hunter2 & more"
DOCS = Path(__file__).parents[3] / "docs/kafka.md"


def documented_acls(cluster):
    """The rows of the docs' table that every worker needs."""
    rows = re.findall(r"^\| (Topic|Group) `([\w.-]+)`[^|]*\| ([\w, ]+) \|", DOCS.read_text(), re.MULTILINE)
    assert len(rows) == 6
    return [
        (kind, cluster.topic_prefix + name, right)
        for kind, name, rights in rows
        for right in rights.split(", ")
    ]


def allow(node, user, acls):
    client = librdkafka.AdminClient({"bootstrap.servers": node.address})
    bindings = [
        librdkafka.AclBinding(
            kind, name, "literal", f"User:{user}", "*", re.sub("(?<=.)([A-Z])", r"_\1", right), "allow"
        )
        for kind, name, right in acls
    ]
    login = librdkafka.ScramCredentialInfo(librdkafka.ScramMechanism.SCRAM_SHA_512, 4096)
    upsertion = librdkafka.UserScramCredentialUpsertion(user, login, SECRET.encode())
    for done in (client.create_acls(bindings), client.alter_user_scram_credentials([upsertion])):
        for future in done.values():
            future.result()


def secured(node, cluster, **settings):
    given = {"kafka": node.secure_address, "kafka_ca": node.authority, "topic_prefix": cluster.topic_prefix}
    return KafkaSettings(**given, partitions=cluster.partitions, **settings).cluster()


async def scram_user(node, cluster, acls):
    async def can_log_in():
        try:
            async with ours.admin():
                return True
        except KafkaUnavailable:
            return False

    user = cluster.topic_prefix
    allow(node, user, acls)
    ours = secured(node, cluster, kafka_user=user, kafka_password=SECRET, kafka_mechanism="SCRAM-SHA-512")
    await until(can_log_in)
    return ours


def token_for(user):
    """Unsigned, which is what the broker's own validator takes."""
    parts = [{"alg": "none"}, {"sub": user, "iat": int(time.time()) - 5, "exp": int(time.time()) + 600}]
    return "".join(f"{base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip('=')}." for p in parts)


@pytest.fixture
def identity_provider(own_cluster):
    """A token endpoint for the client `ledger`. Gives its URL, and the forms that it has granted."""
    granted = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            known = base64.b64decode(self.headers["Authorization"].split()[1]) == b"ledger:hunter2+%26+more"
            self.send_response(200 if known else 401)
            self.end_headers()
            if known:
                granted.append(form)
                grant = {"access_token": token_for(own_cluster.topic_prefix), "expires_in": 600}
                self.wfile.write(json.dumps(grant).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}/token", granted
        server.shutdown()


async def works_whole(shop, ours, table):
    """A search becomes a fact, a bad record a dead letter, and an erase and a recovery go through."""

    async with Publisher.open(shop) as publisher:
        await publisher.publish([search("u1", "my Kindle")])
        await publisher.send(shop.messages_topic, [(None, b"not json")])
        await publisher.publish([search("u2", "lamp")])
    async with running(ours, table, ScriptedReader({"my Kindle": "Said Own kindle"})) as worker:
        await worker.drained()
        assert [fact.value for fact in (await table.profile("u1")).ledger.facts] == ["kindle"]
        await until(lambda: committed(ours))
    assert len(await records(ours, ours.dead_letters_topic)) == 1
    async with Publisher.open(ours) as publisher:
        await publisher.submit(Erase(shopper_id="u1"), table)
    assert (await recovery.recover(ours, table))["erased"] == 1


async def test_scram_user_with_the_documented_acls_and_no_more_runs_everything(
    own_kafka, own_cluster, quick_table, caplog
):
    ours = await scram_user(own_kafka, own_cluster, documented_acls(own_cluster))
    await works_whole(own_cluster, ours, quick_table)
    assert "topic settings not checked: this user lacks DescribeConfigs" in caplog.messages
    async with Publisher.open(ours) as publisher:
        with pytest.raises(KafkaUnavailable, match="ACLs"):
            await publisher.publish([search("u1", "lamp")])


async def test_worker_whose_rights_are_taken_away_goes_on_once_they_are_back(
    own_kafka, own_cluster, table, caplog
):
    acls, events = documented_acls(own_cluster), [search(shopper, "lamp") for shopper in ("u1", "u2")]
    ours = await scram_user(own_kafka, own_cluster, acls)
    async with Publisher.open(own_cluster) as shop, running(ours, table, None, Options("window")):
        await shop.publish(events[:1])
        await all_stored(table, events[:1])
        client = librdkafka.AdminClient({"bootstrap.servers": own_kafka.address})
        theirs = librdkafka.AclBindingFilter(
            "any", None, "any", f"User:{ours.sasl_username}", None, "any", "any"
        )
        [deleted] = client.delete_acls([theirs]).values()
        assert len(deleted.result()) == len(acls)
        await shop.publish(events[1:])
        await until(lambda: "consumer restarting" in caplog.messages)
        allow(own_kafka, ours.sasl_username, acls)
        await all_stored(table, events)


@pytest.mark.parametrize("rights", [[], ["Describe"]])
async def test_changes_wait_without_harm_until_their_topic_is_allowed(
    own_kafka, own_cluster, quick_table, caplog, monkeypatch, rights
):
    monkeypatch.setattr("streams.agents.changes.RETRY_SECONDS", 0.5)
    topic = own_cluster.changes_topic
    acls = documented_acls(own_cluster) + [("Topic", topic, right) for right in rights]
    ours = await scram_user(own_kafka, own_cluster, acls)
    await own_cluster.create_topics()
    await quick_table.backlog.mark_changed(["long ago"], ago(days=8))
    await quick_table.backlog.mark_changed(["yesterday"], ago(days=1))
    async with running(ours, quick_table, None, Options("window")) as worker:
        await until(lambda: "changes are not published; all else goes on" in caplog.messages)
        await worker.ready()
        allow(own_kafka, own_cluster.topic_prefix, [("Topic", topic, "Write")])
        assert [record.key for record in await until(lambda: records(own_cluster, topic))] == [b"yesterday"]


async def test_user_without_a_right_or_a_topic_is_told_which(own_kafka, own_cluster, table):
    cluster = own_cluster
    acls = [acl for acl in documented_acls(cluster) if acl[1] != cluster.commands_topic]
    ours = await scram_user(own_kafka, cluster, acls)
    with pytest.raises(WrongTopic, match=f"{cluster.messages_topic} does not exist.*Authorization.*--create"):
        async with running(ours, table, None, Options("window")):
            pass
    await cluster.create_topics()
    with pytest.raises(WrongTopic, match=f"{cluster.commands_topic} is closed to this Kafka user"):
        async with running(ours, table, None, Options("window")):
            pass
    with pytest.raises(WrongTopic):
        await records(ours, cluster.commands_topic)
    with pytest.raises(KafkaUnavailable, match="GroupAuthorizationFailed"):
        # The broker answers with an error for the whole group, as it does while its coordinator loads.
        async with ours.admin() as admin:
            await admin.list_consumer_group_offsets("another", group_coordinator_id=1)
    for wrong in ({"sasl_password": "guess"}, {"tls_ca_file": None}):
        with pytest.raises(KafkaUnavailable, match="SASL and TLS"):
            await replace(ours, **wrong).create_topics()


async def test_oauth_client_runs_everything_on_one_token(
    own_kafka, own_cluster, quick_table, identity_provider
):
    url, granted = identity_provider
    await scram_user(own_kafka, own_cluster, documented_acls(own_cluster))
    client = {"kafka_user": "ledger", "kafka_password": SECRET, "kafka_scope": "kafka"}
    ours = secured(own_kafka, own_cluster, kafka_mechanism="OAUTHBEARER", kafka_token_url=url, **client)
    await works_whole(own_cluster, ours, quick_table)
    assert granted == [{"grant_type": ["client_credentials"], "scope": ["kafka"]}]
    with pytest.raises(KafkaUnavailable, match="status 401") as refusal:
        await replace(ours, sasl_password="guess").create_topics()
    assert "guess" not in str(refusal.value)


async def test_token_file_is_read_anew_for_each_connection(own_kafka, own_cluster, tmp_path):
    await scram_user(own_kafka, own_cluster, documented_acls(own_cluster))
    await own_cluster.create_topics()
    file = tmp_path / "token"
    file.write_text("")
    ours = secured(own_kafka, own_cluster, kafka_mechanism="OAUTHBEARER", kafka_token_file=file)
    for content, advice in [("", "token and nothing else"), ("stale", "SASL and TLS")]:
        file.write_text(content)
        with pytest.raises(KafkaUnavailable, match=advice):
            await records(ours, ours.commands_topic)
    file.write_text(f"\ufeff{token_for(own_cluster.topic_prefix)}\r\n")
    assert await records(ours, ours.commands_topic) == []


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("--kafka-mechanism OAUTHBEARER", "goes with one of"),
        ("--kafka-token-url https://127.0.0.1/t", "goes with one of"),
        ("--kafka-mechanism OAUTHBEARER --kafka-token-url https://127.0.0.1/t", "id and secret"),
        ("--kafka-scope all", "needs --kafka-token-url"),
    ],
)
async def test_half_an_oauth_login_is_refused(given, advice):
    result = await shopper_ledger("skip", "t:0:0", *given.split())
    assert (result.exit_code, advice in result.stderr) == (2, True)


def test_a_client_secret_is_not_sent_in_the_clear():
    login = {"kafka_mechanism": "OAUTHBEARER", "kafka_user": "ledger", "kafka_password": SECRET}
    with pytest.raises(ValueError, match="needs https"):
        KafkaSettings(**login, kafka_token_url="http://login.invalid/token")
