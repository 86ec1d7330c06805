"""`facemend serve`."""

from typing import Annotated

from typer import Option


def serve(
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8080,
    browser: Annotated[bool, Option(help="Open the editor.")] = True,
    token: Annotated[
        str | None,
        Option(
            envvar="FACEMEND_TOKEN", help="What every call must carry. Beyond loopback, one is made if none is given."
        ),
    ] = None,
) -> None:
    """Start the editor and the HTTP API.

    Example: `facemend serve --port 8081 --no-browser`
    """
    from facemend.server import launch

    launch.serve(host, port, browser, token)
