"""What a Redis knows its deployment by."""

from ledger.store.deployment import Deployment
from streams.kafka.cluster import Cluster


async def identify(cluster: Cluster) -> Deployment:
    """Raises `KafkaUnavailable`."""
    async with cluster.admin() as admin:
        cluster_id = (await admin.describe_cluster()).get("cluster_id")
    return Deployment(
        v=1,
        prefix=cluster.topic_prefix,
        topic=cluster.messages_topic,
        group=cluster.group_id,
        brokers=cluster.servers,
        cluster_id=cluster_id or "",
    )
