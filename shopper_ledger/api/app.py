"""Puts the routes, the page and the guards together."""

from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.routing import Route

from copilot import Catalog
from copilot.memory.service import HintService
from ledger.store.table import Table
from schemas.base import Shape
from schemas.events import MAX_EVENT_BYTES
from shopper_ledger.api import search, shoppers
from shopper_ledger.api.access import Access
from shopper_ledger.api.conversations import Conversations
from shopper_ledger.api.guard import Guard
from shopper_ledger.api.operations import Operations
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.problems import answer_failures, documented
from shopper_ledger.api.settings import IN_FLIGHT
from shopper_ledger.api.watch.readiness import Readiness
from shopper_ledger.api.watch.requests import RequestLog
from shopper_ledger.mcp import endpoint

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
    in_flight: int = IN_FLIGHT,
    readiness: Readiness | None = None,
) -> FastAPI:
    """`hosts` are the names, besides loopback's, by which clients reach us."""
    access, memory = access or Access(), memory or HintService(table)
    readiness = readiness or Readiness(table, outbox, commands=access.has_admin)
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
    operations = Operations(table, outbox, memory, conversations, in_flight)
    api.include_router(shoppers.routes(operations, access, publish=publish))
    api.include_router(search.routes(operations, access, copilot=bool(catalog)))
    api.include_router(endpoint.routes(access))
    app.include_router(api, max_body_size=MAX_EVENT_BYTES)
    app.include_router(_service_routes(readiness, Features(messages=publish, search=bool(catalog))))
    app.routes.append(Route("/mcp", endpoint.Endpoint(operations, access, publish=publish), methods=["POST"]))
    app.mount("/page", StaticFiles(directory=_PAGE), "page")
    answer_failures(app)
    app.add_middleware(search.HintsShortcut, operations, access)
    app.add_middleware(Guard, hosts)
    app.add_middleware(RequestLog)
    return app


def _service_routes(readiness: Readiness, offered: Features) -> APIRouter:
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
        """An erase would work now. While it would not, hints may still be served."""
        await readiness.check()
        return "ok"

    return router
