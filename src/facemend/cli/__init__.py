"""The command line: thin Typer commands."""
