"""`shopper-ledger serve`."""

from contextlib import ExitStack

import click

from shopper_ledger.api.settings import ServerSettings, ServeSettings
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.cli.signals import run_until_stopped


@click.command()
@options(
    redis=RedisSettings,
    kafka=KafkaSettings,
    server=ServerSettings,
    extras=ServeSettings,
    policy=PolicySettings,
)
def command(
    redis: RedisSettings,
    kafka: KafkaSettings,
    server: ServerSettings,
    extras: ServeSettings,
    policy: PolicySettings,
) -> None:
    """Serve ledgers, shoppers' commands and search hints over HTTP, with a web page.

    The API describes itself at /docs. Logs are JSON lines on stderr.
    """
    from copilot.memory.exposures import ExposureLog
    from shopper_ledger.api.server import listen, url_of
    from shopper_ledger.api.serving.instance import Instance
    from shopper_ledger.api.serving.processes import run_together
    from shopper_ledger.api.serving.scraping import exposed, summed
    from shopper_ledger.api.watch.requests import log
    from shopper_ledger.feeds.catalogs import read_catalog
    from streams.telemetry import logs, metrics

    if extras.publish and kafka.topic:
        raise click.UsageError("--publish cannot go with --topic: we never write to a shop's own topic.")
    # Each of these refuses a wrong setting, which must show here and not in a process of its own.
    redis.client()
    kafka.cluster()
    ExposureLog(extras.exposures)
    count = extras.process_count
    with ExitStack() as stack:
        listener = stack.enter_context(listen(server.host, server.port))
        if extras.metrics_port:
            registry = stack.enter_context(summed()) if count > 1 else metrics.API_REGISTRY
            stack.enter_context(exposed(registry, extras.metrics_host, extras.metrics_port))
        catalog = read_catalog(extras.catalog) if extras.catalog else None
        instance = Instance(listener, redis, kafka, server, extras, policy, catalog if count == 1 else None)
        del catalog
        logs.configure(extras.log_level)
        log.info("serving", url=url_of(listener), processes=count)
        run_until_stopped(run_together(count, instance.run) if count > 1 else instance.run())
