"""Whether the schema registry answers, where one is given."""

from contextlib import closing

import click

from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked
from shopper_ledger.cli.registry import RegistrySettings
from streams.agents.retries import RegistryUnavailable


def check_registry(settings: RegistrySettings) -> list[Finding]:
    if not settings.schema_registry:
        return []
    try:
        with closing(settings.registry()) as registry:
            allowed = registry.check()
    except (RegistryUnavailable, click.UsageError) as error:
        return [failed("schema registry", "It cannot be used.", mend_for(error))]
    if not allowed:
        found = "It answers, but this user may not read every schema."
        return [unchecked("schema registry", found, "See that it may read the input topic's subjects.")]
    return [ok("schema registry", f"It answers at {settings.schema_registry}, and lets us read schemas.")]
