"""The `shopper-ledger` command: finds its subcommands, and ends expected failures with advice."""

import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from typing import Any

import click

from shopper_ledger.cli import commands
from shopper_ledger.garbage import collect_seldom


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(
            f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        ).command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            # `build --json | head`. Python flushes stdout again on exit, which must not fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(128 + signal.SIGPIPE)
        except Exception as error:
            from shopper_ledger.cli.failures import advice

            if message := advice(error):
                raise click.ClickException(message) from None
            raise


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="shopper-ledger", prog_name="shopper-ledger")
def main() -> None:
    """The memory of a shop's search: verified facts from search messages, kept in Redis.

    Start with `demo`. Each setting is a flag and also a SHOPPER_LEDGER_* variable.
    """
    collect_seldom()
    # With no handler at all, Python would print each failed connection ahead of our own advice.
    logging.getLogger("aiokafka").addHandler(logging.NullHandler())
    # Shoppers type what an ASCII terminal cannot show.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
