"""The FastAPI application."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.formparsers import MultiPartParser

from facemend.server import editor, guards, iopaint, limits, problems, routes
from facemend.server.studio import Studio

STATIC = Path(__file__).parent / "static"


def create_app(token: str | None = None) -> FastAPI:
    """Without a token it answers only to loopback's names."""
    MultiPartParser.spool_max_size = limits.UPLOAD_BYTES  # Or large uploads would go to a temporary file.
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise.
    app = FastAPI(
        title="facemend",
        version=version("facemend"),
        summary="Fill the hidden or damaged part of a face in an ordinary photo.",
        docs_url=None,  # Those pages load scripts from the network.
        redoc_url=None,
        responses=problems.RESPONSES,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.studio = Studio()
    problems.install(app)
    described = [Depends(HTTPBearer(auto_error=False))] if token else []  # `Door` checks it.
    for module in (routes, iopaint, editor):
        app.include_router(module.router, dependencies=described)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_route("/", StaticFiles(directory=STATIC, html=True), ["GET"], include_in_schema=False)  # type: ignore[arg-type]
    app.add_middleware(guards.Queue)
    app.add_middleware(guards.Door, token=token)
    return app
