"""`shopper-ledger demo`."""

from contextlib import ExitStack, closing
from pathlib import Path

import click

from shopper_ledger.cli.settings import ModelSettings, options
from shopper_ledger.cli.signals import run_until_stopped
from shopper_ledger.feeds.catalogs import read_catalog
from shopper_ledger.terminal import notice


@click.command()
@click.option("--serve", is_flag=True, help="Keep it running, with a web page to try your own searches.")
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The page's port; implies --serve. By default a free one."
)
@click.option(
    "--catalog",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Search your own products on the page; implies --serve.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as one JSON document.")
@options(model=ModelSettings)
def command(serve: bool, port: int | None, catalog: Path | None, as_json: bool, model: ModelSettings) -> None:
    """Run the whole pipeline on a sample history, and see what it keeps.

    It starts a Kafka cluster and a Redis of its own on loopback, and stops them when it ends.
    It never connects to yours.
    """
    from shopper_ledger.api.server import listen
    from shopper_ledger.demo.run import run
    from shopper_ledger.embedded import CannotStart

    with ExitStack() as stack:
        # A taken port or a bad file should not take a model's download to show.
        listener = stack.enter_context(listen("127.0.0.1", port or 0)) if serve or port or catalog else None
        products = read_catalog(catalog) if catalog else None
        reader = stack.enter_context(closing(model.open()))
        try:
            stopped_by = run_until_stopped(run(reader, listener, products, as_json=as_json))
        except CannotStart as error:
            raise click.ClickException(str(error)) from None
    if stopped_by:
        notice("Stopped, with all that the demo started.")
        # That is how --serve ends. Without it, the work was cut short.
        raise click.exceptions.Exit(0 if listener else 128 + stopped_by)
