"""The manual's commands and snippets run as they are shown."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from serving import Server

from facemend.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    """Fenced blocks are run. Indented ones need data of one's own, install something or do not end."""
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_fenced_blocks_run(page, cli):
    cli("example")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with Server() as server:
        for kind, code in blocks(page):
            program = ["bash", "-e"] if kind == "sh" else [sys.executable]
            code = code.replace("http://127.0.0.1:8080/", server.url)
            result = subprocess.run([*program, "-c", code], env=environment, capture_output=True, text=True)
            assert result.returncode == 0, f"{code}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_parses_and_every_link_leads_somewhere(page):
    text, commands = page.read_text("utf-8"), typer.main.get_command(app).commands
    for name, words in re.findall(r"^    (?:\S*/)?facemend (\w+)(.*)", text, re.MULTILINE):
        commands[name].make_context(name, words.partition("#")[0].split())
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [each for each in targets if not (page.parent / each).exists()] == []
