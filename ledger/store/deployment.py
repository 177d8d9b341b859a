"""Whose Redis this is. Two deployments would merge shoppers with the same id, and take each other's work."""

from typing import Literal

from ledger.core.records import Record
from ledger.store import keys, notes
from ledger.store.link import Link
from ledger.store.servers import UnfitRedis


class Deployment(Record):
    v: Literal[1]
    prefix: str
    topic: str
    group: str
    brokers: list[str]
    cluster_id: str

    def differences(self, other: "Deployment", *, consuming: bool) -> list[str]:
        """A cluster may be rebuilt or move, and a deployment may read a second topic or replay its first."""
        found = []
        if self.prefix != other.prefix:
            found.append(f'--topic-prefix "{other.prefix}"')
        if self.cluster_id != other.cluster_id and set(self.brokers).isdisjoint(other.brokers):
            found.append(f"the Kafka cluster at {','.join(other.brokers)}")
        if consuming and self.topic != other.topic and self.group != other.group:
            found.append(f"--topic {other.topic} with --group-id {other.group}")
        return found


async def check(link: Link, ours: Deployment, *, consuming: bool = False) -> str:
    """Raises `UnfitRedis` if it is another's. Returns the record as stored."""
    stored = await notes.read(link, keys.DEPLOYMENT)
    if stored and (found := ours.differences(Deployment.model_validate_json(stored), consuming=consuming)):
        raise UnfitRedis(
            f"This Redis holds the ledgers of another deployment, which uses {' and '.join(found)}. "
            "Give each deployment a Redis or a database number of its own. If it is the same one with new "
            f"settings, stop its workers and run DEL {keys.DEPLOYMENT}"
        )
    return stored


async def claim(link: Link, ours: Deployment) -> None:
    """The first worker makes it ours, and all keep the record current. Raises `UnfitRedis`."""
    while not await notes.replace(
        link, keys.DEPLOYMENT, await check(link, ours, consuming=True), ours.stored()
    ):
        continue
