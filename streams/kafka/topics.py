"""Whether the topics are there, and would keep what we put on them."""

from collections.abc import Mapping
from time import monotonic

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    IncompatibleBrokerVersion,
    TopicAuthorizationFailedError,
    for_code,
)

from streams.kafka.cluster import RETENTION, Cluster, KafkaUnavailable
from streams.telemetry.logs import logger

log = logger(__name__)

FOR_EVER = -1
_TRUSTED_SECONDS = 30

Config = Mapping[str, str | None]


class WrongTopic(KafkaUnavailable):
    """A topic is missing, closed to us, or set up to lose records. The message says how to mend it."""


class Topics:
    """Checks a topic before its first use, and again now and then, since anyone may change it."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._checked: dict[str, float] = {}
        self._unchecked: set[str] = set()
        self._commands: Config | None = None

    async def require(self, *names: str) -> None:
        """Create what is missing of ours. Raises `WrongTopic`, or `KafkaUnavailable`."""
        for name in names:
            if monotonic() >= self._checked.get(name, 0):
                await self._check(name)
                self._checked[name] = monotonic() + _TRUSTED_SECONDS

    async def can_hold_values(self) -> bool:
        """False where the commands topic is known to be too slow to remove a value."""
        await self.require(self._cluster.commands_topic)
        if self._commands is None or compacts_in_time(self._commands):
            return True
        self.doubt(self._cluster.commands_topic)
        return False

    def doubt(self, name: str) -> None:
        """Its use has failed, so check it before the next."""
        self._checked.pop(name, None)

    async def _check(self, name: str) -> None:
        cluster = self._cluster
        found = await partitions_of(cluster, name)
        if name not in cluster.own_topics:
            return
        if not found:
            refusals = await cluster.create_topics()
            if not await partitions_of(cluster, name):
                raise WrongTopic(
                    f"Topic {name} does not exist, and Kafka did not create it for us "
                    f"({refusals.get(name, 'no reason given')}). Check --topic-prefix and --replication, or "
                    f"create it: `{create_command(cluster, name)}`"
                )
        if name not in (cluster.commands_topic, cluster.messages_topic):
            return
        async with cluster.admin() as admin:
            try:
                config = await config_of(admin, name)
            except (TopicAuthorizationFailedError, IncompatibleBrokerVersion) as error:
                # Deployments that give DescribeConfigs to `doctor` alone must go on working.
                if name not in self._unchecked and isinstance(error, TopicAuthorizationFailedError):
                    log.warning("topic settings not checked: this user lacks DescribeConfigs", topic=name)
                self._unchecked.add(name)
                return
        if name == cluster.commands_topic:
            self._commands = config
        if loss := loses(cluster, name, config):
            policy = {"cleanup.policy": cluster.own_topics[name]["cleanup.policy"]}
            raise WrongTopic(
                f"Topic {name} is set up wrongly. {loss} Mend it: `{alter_command(name, policy)}`"
            )


async def partitions_of(cluster: Cluster, name: str) -> list[int]:
    """Empty for a missing topic. Raises `WrongTopic` if that is the shop's, or one closed to us."""
    async with cluster.admin() as admin:
        [topic] = await admin.describe_topics([name])
    if topic["error_code"] == TopicAuthorizationFailedError.errno:
        raise WrongTopic(f"Topic {name} is closed to this Kafka user. Check its name, and the user's ACLs.")
    if name == cluster.input_topic and not topic["partitions"]:
        raise WrongTopic(f"Topic {name} does not exist. Check --topic: we never create a shop's own topic.")
    return sorted(entry["partition"] for entry in topic["partitions"])


async def config_of(admin: AIOKafkaAdminClient, name: str) -> Config:
    """Raises aiokafka's errors."""
    [response] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    [(code, _message, _kind, _name, entries)] = response.resources
    if code:
        raise for_code(code)
    return {key: value for key, value, *_ in entries}


def loses(cluster: Cluster, name: str, config: Config) -> str | None:
    """How a topic with these settings would lose what we need of it, if it would."""
    policy = config.get("cleanup.policy") or ""
    limits = [int(config.get(key) or FOR_EVER) for key in ("retention.ms", "retention.bytes")]
    if name == cluster.commands_topic and "delete" in policy and max(limits) > FOR_EVER:
        return "Old commands are deleted, so a restored Redis could undo an erase."
    if name == cluster.messages_topic and "compact" in policy:
        return "It is compacted, so a search can replace an earlier one with its key."
    return None


def compacts_in_time(config: Config) -> bool:
    """Whether a tombstone takes effect no later than the input topic forgets a search."""
    lag = int(config.get("max.compaction.lag.ms") or 0) / 1000
    return "compact" in (config.get("cleanup.policy") or "") and 0 < lag <= RETENTION.total_seconds()


def compaction_command(cluster: Cluster) -> str:
    wanted = cluster.own_topics[cluster.commands_topic]
    names = ("cleanup.policy", "max.compaction.lag.ms")
    return alter_command(cluster.commands_topic, {name: wanted[name] for name in names})


def listed(config: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in config.items())


def alter_command(name: str, config: Mapping[str, str]) -> str:
    return (
        "kafka-configs.sh --bootstrap-server BROKER --alter --entity-type topics "
        f"--entity-name {name} --add-config {listed(config)}"
    )


def create_command(cluster: Cluster, name: str) -> str:
    settings = " ".join(f"--config {key}={value}" for key, value in cluster.own_topics[name].items())
    return (
        f"kafka-topics.sh --bootstrap-server BROKER --create --topic {name} "
        f"--partitions {cluster.partitions} {settings}"
    )
