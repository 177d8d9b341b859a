"""`shopper-ledger doctor`."""

import asyncio
from collections import Counter
from typing import TYPE_CHECKING, Literal

import click
from pydantic import Field
from rich.text import Text

from shopper_ledger import terminal
from shopper_ledger.cli.registry import RegistrySettings
from shopper_ledger.cli.settings import KafkaSettings, ModelSettings, RedisSettings, Settings, options

if TYPE_CHECKING:
    from shopper_ledger.cli.doctor.finding import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "bold red", "unchecked": "cyan"}


class DoctorSettings(Settings):
    """Named as the worker's are, so that in a worker's container it checks what that worker needs."""

    role: Literal["all", "window", "read"] = Field("all", description="`window` leaves the model out.")
    model_timeout: float = Field(120, gt=0, le=86_400, description="Seconds to wait for the model's reading.")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
@click.option("--strict", is_flag=True, help="Also fail on a warning, and on what could not be checked.")
@options(
    kafka=KafkaSettings,
    redis=RedisSettings,
    registry=RegistrySettings,
    model=ModelSettings,
    worker=DoctorSettings,
)
def command(
    as_json: bool,
    strict: bool,
    kafka: KafkaSettings,
    redis: RedisSettings,
    registry: RegistrySettings,
    model: ModelSettings,
    worker: DoctorSettings,
) -> None:
    """Check Kafka, Redis, a schema registry and the model, and say how to mend what is wrong.

    Give it a worker's settings. It loads the model as a worker would, downloading it if need be. It creates
    no topic and changes no ledger. The exit status is 1 if a check failed.
    """
    from shopper_ledger.cli.doctor.finding import Report
    from shopper_ledger.cli.doctor.model import check_model
    from shopper_ledger.cli.doctor.registry import check_registry
    from shopper_ledger.cli.doctor.store import check_redis
    from shopper_ledger.cli.doctor.topics import check_kafka

    findings = [*asyncio.run(check_kafka(kafka)), *asyncio.run(check_redis(redis, kafka))]
    findings += check_registry(registry)
    if worker.role != "window":
        terminal.notice("Loading the model. --role window leaves it out.")
        findings += check_model(model, worker.model_timeout)
    statuses = {finding.status for finding in findings}
    passed = statuses == {"ok"} if strict else "failed" not in statuses
    if as_json:
        terminal.print_json(Report(passed=passed, findings=findings), indent=2)
    else:
        _show(findings)
    if not passed:
        raise click.exceptions.Exit(1)


def _show(findings: list["Finding"]) -> None:
    # Not a table, which would fold a command that is there to be copied.
    out = terminal.console()
    for finding in findings:
        status = (f"{finding.status:<10}", _COLOURS[finding.status])
        out.print(Text.assemble(status, terminal.safe(f"{finding.check}: {finding.found}")), soft_wrap=True)
        if finding.mend:
            terminal.show(f"{'':<10}-> {finding.mend}")
    tally = Counter(finding.status for finding in findings)
    terminal.show(
        "",
        f"{tally['ok']} ok, {terminal.count(tally['warning'], 'warning')}, {tally['failed']} failed, "
        f"{tally['unchecked']} could not be checked.",
    )
