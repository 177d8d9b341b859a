"""What one check found."""

from typing import Literal

import click

from schemas.base import Shape
from shopper_ledger.cli.failures import advice

Status = Literal["ok", "warning", "failed", "unchecked"]


class Finding(Shape):
    """`unchecked` is for what could not be looked at, which must never pass for `ok`."""

    check: str
    status: Status
    found: str
    mend: str | None = None


class Report(Shape):
    passed: bool
    findings: list[Finding]


def ok(check: str, found: str) -> Finding:
    return Finding(check=check, status="ok", found=found)


def warning(check: str, found: str, mend: str) -> Finding:
    return Finding(check=check, status="warning", found=found, mend=mend)


def failed(check: str, found: str, mend: str) -> Finding:
    return Finding(check=check, status="failed", found=found, mend=mend)


def unchecked(check: str, found: str, mend: str | None = None) -> Finding:
    return Finding(check=check, status="unchecked", found=found, mend=mend)


def mend_for(error: Exception) -> str:
    """What any other command would say of this error, which holds no secret. A bug is raised again."""
    if message := error.message if isinstance(error, click.UsageError) else advice(error):
        return message
    raise error
