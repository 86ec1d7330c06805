"""What the server takes on. docs/http.md states these."""

UPLOAD_BYTES = 256 * 2**20  # The body of one call.
WAITING_BYTES = 1024 * 2**20  # The bodies of all calls that are under way.
WAITING_CALLS = 32
OPEN_BYTES = 1536 * 2**20  # The editor's photos and their fills.
SILENT_SECONDS = 30  # After which an upload that has stalled gives up its place.
