import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import HEAD, HEAD_MASK

import facemend


def save(array, *names):
    for name in map(Path, names):
        name.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(array).save(name)


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def test_photos_pair_with_masks_and_failures_do_not_stop_the_rest(cli):
    save(HEAD, "in/a.jpg", "in/a.png", "in/1961.05/бабушка.TIF", "in/old.gif", "in/lonely.png", "in/two.jpg")
    save(HEAD_MASK, "masks/a.png", "masks/1961.05/бабушка.bmp", "masks/old.png", "masks/bad.png")
    save(HEAD_MASK, "masks/two.png", "masks/two.bmp")
    for name in ("bad.jpg", "notes.txt", "._a.jpg"):
        Path("in", name).write_text("no picture")
    result = cli("fill", "in", "masks", "-o", "out", "--json")
    lines = {Path(each["photo"]).name: each for each in map(json.loads, result.stdout.splitlines())}
    assert result.exit_code == 1
    assert sorted(files("out")) == ["1961.05/бабушка.TIF", "a.jpg", "a.png", "old.gif.png"]
    assert np.array_equal(Image.open("out/a.png"), facemend.fill(HEAD, HEAD_MASK))
    for name, cause in {"bad.jpg": "not a picture", "lonely.png": "no mask", "two.jpg": "could both be"}.items():
        assert lines[name]["status"] == "failed"
        assert f"{name}: {lines[name]['messages'][0]}" in result.stderr
        assert cause in lines[name]["messages"][0]
    assert result.stderr.endswith("4 filled, 0 skipped as finished, 3 failed\n")
    assert cli("fill", "in", "masks", "-o", "out").stderr.endswith("0 filled, 4 skipped as finished, 3 failed\n")


@pytest.mark.parametrize("how", ["in/mask.png", "--region=mouth"])
def test_one_mask_or_region_serves_all_and_results_within_the_folder_are_not_photos(cli, how):
    save(HEAD, "in/a.png", "in/b.png")
    if how.endswith("png"):
        save(HEAD_MASK, how)
    for _ in range(2):
        assert cli("fill", "in", how, "-o", "in/out", "--overwrite").stderr.endswith(" 0 failed\n")
        assert sorted(files("in/out")) == ["a.png", "b.png"]


@pytest.mark.parametrize(
    "words",
    [
        "in -o out",
        "in in -o out",
        "in gone -o out",
        "in masks -o in --overwrite",
        "in masks -o masks",
        "in masks -o in/a.png",
        "in masks -o out --variants 2",
        "in/a.png masks -o out.png",
    ],
)
def test_a_wrong_call_ends_with_two_and_touches_nothing(cli, words):
    save(HEAD, "in/a.png")
    save(HEAD_MASK, "masks/a.png")
    before = files(".")
    assert cli("fill", *words.split()).exit_code == 2
    assert files(".") == before


def test_a_killed_run_ends_with_the_files_of_an_unbroken_one(cli):
    save(HEAD, *(f"in/{index}.jpg" for index in range(24)))
    save(HEAD_MASK, "mask.png")
    with subprocess.Popen([sys.executable, "-m", "facemend", "fill", "in", "mask.png", "-o", "broken"]) as process:
        while len(list(Path().glob("broken/*.jpg"))) < 4 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    Path("broken", f".{'0' * 32}.part").write_text("half a file")
    assert [cli("fill", "in", "mask.png", "-o", folder).exit_code for folder in ("broken", "whole")] == [0, 0]
    assert files("broken") == files("whole")
