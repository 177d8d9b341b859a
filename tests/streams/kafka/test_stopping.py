import asyncio

from streams.kafka.internals import Consumer


async def test_member_stops_though_its_broker_hangs(own_kafka, own_cluster):
    await own_cluster.create_topics()
    patient = {"request_timeout_ms": 3_600_000, "group_id": own_cluster.group("window")}
    consumer = Consumer(**own_cluster.client_arguments(), **patient)
    consumer.subscribe([own_cluster.messages_topic])
    before = asyncio.all_tasks()
    await consumer.start()
    with own_kafka.frozen():
        await consumer.stop()
        await asyncio.sleep(0.1)
        assert asyncio.all_tasks() <= before
