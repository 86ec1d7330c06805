"""The HTTP API and the browser editor."""
