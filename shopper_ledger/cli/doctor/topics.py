"""Whether Kafka answers, and whether each topic keeps its records as long as it should and no longer."""

import asyncio
from collections.abc import Mapping
from typing import Any

import click
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked, warning
from shopper_ledger.cli.settings import KafkaSettings
from shopper_ledger.terminal import count
from streams.kafka.cluster import CONNECT_SECONDS, Cluster, KafkaUnavailable
from streams.kafka.topics import (
    FOR_EVER,
    Config,
    alter_command,
    compacts_in_time,
    config_of,
    create_command,
    listed,
    loses,
)

_DAY = 86_400_000


async def check_kafka(settings: KafkaSettings) -> list[Finding]:
    try:
        cluster = settings.cluster()
        async with cluster.admin() as admin:
            brokers = len((await admin.describe_cluster())["brokers"])
            existing = {topic["topic"]: topic["partitions"] for topic in await admin.describe_topics()}
            findings = [ok("kafka", f"It answers at {cluster.brokers}, with {count(brokers, 'broker')}.")]
            for name in dict.fromkeys([cluster.messages_topic, *cluster.own_topics]):
                if name in existing:
                    findings.append(judge_partitions(name, existing[name], brokers))
                    findings += await _settings(admin, cluster, name, existing[name])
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
    return warning(
        check, found, f"A worker creates it, if it may. Otherwise: {create_command(cluster, name)}"
    )


def judge_partitions(name: str, partitions: list[Mapping[str, Any]], brokers: int) -> Finding:
    check = f"topic {name}"
    if not partitions or any(partition["leader"] < 0 for partition in partitions):
        return failed(check, "A partition has no leader.", "Bring back the brokers that hold it.")
    copies = min(len(partition["isr"]) for partition in partitions)
    found = f"{count(len(partitions), 'partition')}, each with at least {count(copies, 'replica')} in sync."
    if copies == 1 and brokers > 1:
        return warning(check, found, "Losing one broker loses records. Add replicas, or let them catch up.")
    return ok(check, found)


async def _settings(
    admin: AIOKafkaAdminClient, cluster: Cluster, name: str, partitions: list[Mapping[str, Any]]
) -> list[Finding]:
    try:
        config = await asyncio.wait_for(config_of(admin, name), CONNECT_SECONDS)
    except (KafkaError, TimeoutError) as error:
        wanted = listed(cluster.own_topics.get(name, {"cleanup.policy": "delete"}))
        found = f"The broker did not give its settings ({type(error).__name__})."
        mend = f"Allow this user DescribeConfigs, or see for yourself that it has {wanted}."
        return [unchecked(f"retention of {name}", found, mend)]
    findings = [judge_retention(cluster, name, config)]
    if any(len(partition["replicas"]) > 1 for partition in partitions):
        findings.append(judge_copies(name, config, partitions))
    if name == cluster.messages_topic and name in cluster.own_topics:
        findings.append(_clock(name, config))
    return findings


def judge_copies(name: str, config: Config, partitions: list[Mapping[str, Any]]) -> Finding:
    check, needed = f"durability of {name}", int(config.get("min.insync.replicas") or 1)
    if needed < 2:
        mend = alter_command(name, {"min.insync.replicas": "2"})
        return warning(check, "A write counts as done with one copy, and is lost with that broker.", mend)
    if any(len(partition["isr"]) < needed for partition in partitions):
        found = f"A write needs {needed} copies, and a partition has fewer in sync."
        return failed(check, found, "Bring back the brokers that hold it.")
    return ok(check, f"A write needs {needed} copies.")


def _clock(name: str, config: Config) -> Finding:
    check, stamped = f"timestamps of {name}", {"message.timestamp.type": "LogAppendTime"}
    if stamped.items() <= config.items():
        return ok(check, "The broker dates each record.")
    found = "Producers date the records, so one with a fast clock can date a search after an erase."
    return warning(check, found, alter_command(name, stamped))


def judge_retention(cluster: Cluster, name: str, config: Config) -> Finding:
    check, wanted = f"retention of {name}", cluster.own_topics.get(name)
    policy, retention = config.get("cleanup.policy"), config.get("retention.ms")
    if not policy or not retention:
        return unchecked(check, "The broker left out cleanup.policy or retention.ms.", "Ask its provider.")
    kept, capped = int(retention), int(config.get("retention.bytes") or FOR_EVER) != FOR_EVER
    mend = (
        alter_command(name, wanted)
        if wanted
        else "It is the shop's own topic: ask its owner for cleanup.policy=delete and a week's retention."
    )
    if loss := loses(cluster, name, config):
        return failed(check, loss, mend)
    if name == cluster.commands_topic:
        if not compacts_in_time(config):
            return warning(check, "It is not compacted within a week, so `set` is refused.", mend)
        return ok(check, "Commands are kept for ever, compacted.")

    is_input = name == cluster.messages_topic
    for_ever = kept == FOR_EVER or "delete" not in policy
    found = f"Records are kept {'for ever' if for_ever else f'for {kept / _DAY:.3g} days'}"
    if is_input and not for_ever and kept < _DAY:
        return warning(check, f"{found}: a longer outage, or an older backup, loses searches.", mend)
    if wanted and (for_ever or kept > int(wanted["retention.ms"])):
        return warning(check, f"{found}, and an erase cannot reach them.", mend)
    if wanted and is_input and int(config.get("segment.ms") or 0) > _DAY:
        return warning(check, f"{found}, but segment.ms lets their text outlive that by over a day.", mend)
    return ok(check, f"{found}{', or less once retention.bytes is reached' if capped else ''}.")
