"""Puts the routes, the page and the guards together."""

from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from copilot import Catalog
from copilot.memory.service import HintService
from ledger.store.table import Table
from schemas.base import Shape
from schemas.events import MAX_EVENT_BYTES
from shopper_ledger.api import search, shoppers
from shopper_ledger.api.access import Access
from shopper_ledger.api.access_log import AccessLog
from shopper_ledger.api.conversations import Conversations
from shopper_ledger.api.guard import Guard
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.problems import answer_failures, documented

_PAGE = Path(__file__).with_name("page")


class Features(Shape):
    """The optional routes that this server has."""

    messages: bool
    search: bool


def create_app(
    table: Table,
    outbox: Outbox,
    *,
    access: Access | None = None,
    hosts: Sequence[str] = (),
    memory: HintService | None = None,
    catalog: Catalog | None = None,
    publish: bool = False,
) -> FastAPI:
    """`hosts` are the names, besides loopback's, by which clients reach us."""
    access, memory = access or Access(), memory or HintService(table)
    app = FastAPIOffline(
        title="Shopper Ledger",
        summary="What a shop's search remembers about a shopper, and the shopper's control over it.",
        version="1",
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # Spans and logs would carry the path, and with it the shopper's id.
        telemetry={"tracing": False, "logs": False},
    )
    conversations = Conversations(catalog, memory, table.conversations) if catalog else None
    api = APIRouter(prefix="/v1", responses=documented(401, 403, 422))
    api.include_router(shoppers.routes(table, outbox, conversations, access, publish=publish))
    api.include_router(search.routes(memory, conversations, access))
    app.include_router(api, max_body_size=MAX_EVENT_BYTES)
    app.include_router(_service_routes(table, Features(messages=publish, search=bool(catalog))))
    app.mount("/page", StaticFiles(directory=_PAGE), "page")
    answer_failures(app)
    app.add_middleware(Guard, hosts)
    app.add_middleware(AccessLog)
    return app


def _service_routes(table: Table, offered: Features) -> APIRouter:
    router = APIRouter(tags=["Service"])

    @router.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @router.get("/v1/features")
    async def features() -> Features:
        """The optional routes that this server has."""
        return offered

    @router.get("/healthz")
    async def alive() -> str:
        """The process answers."""
        return "ok"

    @router.get("/readyz", responses=documented(503))
    async def ready() -> str:
        """Redis answers too. Kafka is not asked, since only commands need it."""
        await table.link.ping()
        return "ok"

    return router
