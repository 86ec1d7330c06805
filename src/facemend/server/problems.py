"""Every error as JSON, in the form that IOPaint's clients read."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from facemend.errors import FacemendError, TooLargeError


class Problem(BaseModel):
    error: str = Field(description="The kind of error.")
    detail: str = Field(description="A sentence that names the cause.")
    body: str = Field(description="Always empty.")
    errors: str = Field(description="The same as `detail`.")


CAUSES = {
    400: "Bad input",
    401: "Token needed",
    403: "Foreign origin or host",
    404: "Not found",
    408: "Upload stalled",
    413: "Too large",
    422: "Malformed call",
    429: "Too many calls",
}
RESPONSES: dict[int | str, dict] = {code: {"model": Problem, "description": cause} for code, cause in CAUSES.items()}


def problem(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    message = message.encode(errors="replace").decode()
    content = Problem(error=CAUSES.get(status, "Bad call"), detail=message, body="", errors=message)
    return JSONResponse(content.model_dump(), status, headers)


async def _handle(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in error.errors()[:3])
        return problem(422, "; ".join(causes))
    if isinstance(error, MemoryError):
        return problem(413, "there is not enough memory for this photo")
    return problem(413 if isinstance(error, TooLargeError) else 400, str(error))


def install(app: FastAPI) -> None:
    for kind in (FacemendError, HTTPException, RequestValidationError, MemoryError):
        app.add_exception_handler(kind, _handle)
