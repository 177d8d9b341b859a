"""Makes each field of a settings group both a SHOPPER_LEDGER_* variable and a flag."""

import functools
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from pydantic import SecretStr, ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, SettingsConfigDict

PREFIX = "SHOPPER_LEDGER_"


class Settings(BaseSettings):
    """The base of every group. `Field(description=...)` is the help, and `Field(title=...)` the metavar."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        # Compose and Kubernetes pass unset variables as empty ones.
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        protected_namespaces=(),
    )


def options(**groups: type[Settings]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """`@options(redis=RedisSettings)` adds that group's flags, and passes the group as `redis`."""

    # Groups may share a field, which is then one flag.
    fields = {name: field for group in groups.values() for name, field in group.model_fields.items()}

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def with_groups(*args: Any, **values: Any) -> None:
            flags = {name: values.pop(name) for name in fields}
            function(*args, **values, **{name: _load(group, flags) for name, group in groups.items()})

        command: Callable[..., None] = with_groups
        for name, field in reversed(fields.items()):
            command = _option(name, field)(command)
        return command

    return decorate


def named(field: str) -> str:
    """Both spellings of a setting, for a message."""
    return f"--{field.replace('_', '-')} ({PREFIX}{field.upper()})"


def _load(group: type[Settings], flags: dict[str, Any]) -> Settings:
    try:
        return group(**{name: flags[name] for name in group.model_fields if flags[name] not in (None, ())})
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = f"{named(str(first['loc'][0]))}: " if first["loc"] else ""
        raise click.UsageError(where + first["msg"].removeprefix("Value error, ")) from None


def _option(name: str, field: FieldInfo) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Click only collects the text, and None where a flag is absent; pydantic checks it."""
    flag = name.replace("_", "-")
    kind = _bare(field.annotation)
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    note = "" if default is None or default in ("", (), []) else f" [default: {default}]"
    help_text = (field.description or "") + (note.lower() if kind is bool else note)
    if kind is SecretStr and name.endswith(("password", "key", "token")):
        help_text += f" Prefer {PREFIX}{name.upper()}: other users can see flags."
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}", name, default=None, help=help_text)
    choices = f"[{'|'.join(map(str, get_args(kind)))}]" if get_origin(kind) is Literal else None
    return click.option(
        f"--{flag}",
        name,
        default=None,
        multiple=get_origin(kind) in (list, tuple),
        metavar=field.title or choices or ("N" if kind in (int, float) else "TEXT"),
        help=help_text,
    )


def _bare(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return _bare(next(part for part in get_args(annotation) if part is not NoneType))
    return annotation
