import json
from datetime import UTC, datetime

from streams.kafka.cluster import KafkaUnavailable
from streams.kafka.publisher import Publisher


def test_only_an_events_own_fields_are_sent_keyed_by_shopper(cli, services, tmp_path):
    at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    search = {
        "type": "track",
        "event": "Products Searched",
        "userId": 42,
        "messageId": "m1",
        "timestamp": at,
        "properties": {"query": "desk lamp"},
        "context": {"traits": {"email": "someone@example.com"}},
    }
    file = tmp_path / "segment.jsonl"
    file.write_text(
        "\n".join(map(json.dumps, [search, search | {"userId": None}, search | {"event": "Paid"}]))
    )
    result = cli("publish", file, "--format", "segment")
    assert result.exit_code == 0
    assert "3 rows: 1 kept, 1 from guests, 1 filtered." in result.stderr
    event = {"type": "message", "shopperId": "42", "messageId": "m1", "text": "desk lamp", "at": at}
    assert services("search.messages") == [(b"42", event)]


def test_commands_go_ahead_of_messages(cli, services, events):
    cli("publish", events("desk lamp", {"type": "erase"}))
    assert [event["type"] for _, event in services("search.messages")] == ["erase", "message"]


def test_fault_at_the_end_of_a_file_stops_it_before_anything_is_sent(cli, services, events):
    result = cli("publish", events("desk lamp", {"text": "rug", "at": "03/04/2026 10:00"}))
    assert result.exit_code == 1
    assert "line 2: 03/04/2026 has a day and month that could be swapped" in result.stderr
    assert services("search.messages") == []


def test_broker_lost_half_way_tells_how_much_was_sent(cli, services, events, monkeypatch):
    publish, batches = Publisher.publish, []

    async def fails_after_one_batch(self, batch):
        if batch := list(batch):
            batches.append(batch)
        if len(batches) == 2:
            raise KafkaUnavailable("Kafka is gone")
        return await publish(self, batch)

    monkeypatch.setattr("shopper_ledger.cli.commands.publish.BATCH", 2)
    monkeypatch.setattr(Publisher, "publish", fails_after_one_batch)
    result = cli("publish", events("a", "b", "c"))
    assert result.exit_code == 1
    assert "confirmed 2 of 3 events, with the messages up to line 2" in result.stderr
    assert len(services("search.messages")) == 2


def test_workers_environment_does_not_make_it_write_to_the_shops_topic(cli, services, events):
    environment = {"SHOPPER_LEDGER_TOPIC": "analytics", "SHOPPER_LEDGER_MAP": "text=q"}
    result = cli("publish", events({"q": "desk lamp"}), env=environment)
    assert result.exit_code == 2
    assert "analytics (SHOPPER_LEDGER_TOPIC) seems to hold your own records" in result.stderr


def test_dry_run_needs_no_kafka_and_shows_what_was_mapped(cli, events):
    result = cli("publish", events({"q": "desk lamp"}), "--map", "text=q", "--dry-run")
    assert result.exit_code == 0
    assert "desk lamp" in result.stdout
