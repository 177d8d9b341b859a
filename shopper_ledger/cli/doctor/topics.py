"""Whether Kafka answers, and whether each topic keeps its records as long as it should and no longer."""

import asyncio
from collections.abc import Mapping
from typing import Any

import click
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, for_code

from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked, warning
from shopper_ledger.cli.settings import KafkaSettings
from shopper_ledger.terminal import count
from streams.kafka.cluster import CONNECT_SECONDS, Cluster, KafkaUnavailable

_DAY = 86_400_000
_FOR_EVER = -1


async def check_kafka(settings: KafkaSettings) -> list[Finding]:
    try:
        cluster = settings.cluster()
        async with cluster.admin() as admin:
            brokers = len((await admin.describe_cluster())["brokers"])
            # All of them: asking for a topic by name can create it, with the broker's defaults.
            existing = {topic["topic"]: topic["partitions"] for topic in await admin.describe_topics()}
            findings = [ok("kafka", f"It answers at {cluster.brokers}, with {count(brokers, 'broker')}.")]
            for name in dict.fromkeys([cluster.messages_topic, *cluster.own_topics]):
                if name in existing:
                    findings.append(judge_partitions(name, existing[name], brokers))
                    findings.append(await _retention(admin, cluster, name))
                else:
                    findings.append(_missing(cluster, name))
            return findings
    except (KafkaUnavailable, click.UsageError) as error:
        return [
            failed("kafka", "It cannot be used.", mend_for(error)),
            unchecked("topics", "They cannot be read without a connection."),
        ]


def _missing(cluster: Cluster, name: str) -> Finding:
    check, found = f"topic {name}", "It does not exist, or this user may not see it."
    if name not in cluster.own_topics:
        return failed(check, found, "Check --topic and this user's rights. We never create a shop's topic.")
    wanted = _listed(cluster.own_topics[name])
    return warning(check, found, f"A worker creates it, if it may. Otherwise create it with {wanted}.")


def judge_partitions(name: str, partitions: list[Mapping[str, Any]], brokers: int) -> Finding:
    check = f"topic {name}"
    if not partitions or any(partition["leader"] < 0 for partition in partitions):
        return failed(check, "A partition has no leader.", "Bring back the brokers that hold it.")
    copies = min(len(partition["isr"]) for partition in partitions)
    found = f"{count(len(partitions), 'partition')}, each with at least {count(copies, 'replica')} in sync."
    if copies == 1 and brokers > 1:
        return warning(check, found, "Losing one broker loses records. Add replicas, or let them catch up.")
    return ok(check, found)


async def _retention(admin: AIOKafkaAdminClient, cluster: Cluster, name: str) -> Finding:
    try:
        asking = admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
        [response] = await asyncio.wait_for(asking, CONNECT_SECONDS)
        [(code, _message, _kind, _name, entries)] = response.resources
        if code:
            raise for_code(code)
    except (KafkaError, TimeoutError) as error:
        wanted = _listed(cluster.own_topics.get(name, {"cleanup.policy": "delete"}))
        return unchecked(
            f"retention of {name}",
            f"The broker did not give its settings ({type(error).__name__}).",
            f"Allow this user DescribeConfigs, or see for yourself that it has {wanted}.",
        )
    return judge_retention(cluster, name, {key: value for key, value, *_ in entries})


def judge_retention(cluster: Cluster, name: str, config: Mapping[str, str | None]) -> Finding:
    check, wanted = f"retention of {name}", cluster.own_topics.get(name)
    policy, retention = config.get("cleanup.policy"), config.get("retention.ms")
    if not policy or not retention:
        return unchecked(check, "The broker left out cleanup.policy or retention.ms.", "Ask its provider.")
    kept, capped = int(retention), int(config.get("retention.bytes") or _FOR_EVER) != _FOR_EVER
    mend = (
        "kafka-configs.sh --bootstrap-server BROKER --alter --entity-type topics "
        f"--entity-name {name} --add-config {_listed(wanted)}"
        if wanted
        else "It is the shop's own topic: ask its owner for cleanup.policy=delete and a week's retention."
    )
    if name == cluster.commands_topic:
        if "delete" in policy and (kept != _FOR_EVER or capped):
            return failed(check, "Old commands are deleted, so a restored Redis could undo an erase.", mend)
        return ok(check, "Commands are kept for ever" + (", compacted." if "compact" in policy else "."))

    is_input = name == cluster.messages_topic
    if is_input and "compact" in policy:
        return failed(check, "It is compacted, so a search can replace an earlier one with its key.", mend)
    for_ever = kept == _FOR_EVER or "delete" not in policy
    found = f"Records are kept {'for ever' if for_ever else f'for {kept / _DAY:.3g} days'}"
    if is_input and not for_ever and kept < _DAY:
        return warning(check, f"{found}: a longer outage, or an older backup, loses searches.", mend)
    if wanted and (for_ever or kept > int(wanted["retention.ms"])):
        return warning(check, f"{found}, and an erase cannot reach them.", mend)
    if wanted and is_input and int(config.get("segment.ms") or 0) > _DAY:
        return warning(check, f"{found}, but segment.ms lets their text outlive that by over a day.", mend)
    return ok(check, f"{found}{', or less once retention.bytes is reached' if capped else ''}.")


def _listed(config: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in config.items())
