import base64
import io
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import httpx2
import numpy as np
import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from PIL import Image
from scenes import ASTRONAUT, HEAD, HEAD_MASK
from serving import Server, encoded

import facemend
from facemend.face.parsing import PALETTE
from facemend.server import limits
from facemend.server.app import create_app

FILES = {"photo": ("head.png", encoded(HEAD)), "mask": ("mask.png", encoded(HEAD_MASK))}
PHOTO = {"photo": FILES["photo"]}


def pixels(response):
    assert response.status_code == 200, response.text
    return np.asarray(Image.open(io.BytesIO(response.content)))


def iopaint(http, image, mask, **fields):
    image, mask = (base64.b64encode(each).decode() for each in (image, mask))
    return http.post("/api/v1/inpaint", json={"image": f"data:image/png;base64,{image}", "mask": mask, **fields})


def test_options_mean_what_they_do_in_python(http):
    files = FILES | {"reference": ("whole.png", encoded(ASTRONAUT))}
    options = {"region": ["brows", "nose"], "grow": 2, "seed": 3}
    expected = facemend.fill(HEAD, HEAD_MASK, reference=ASTRONAUT, **options)
    assert np.array_equal(pixels(http.post("/api/fill", files=files, data=options)), expected)
    response = http.post("/api/edit", files=PHOTO | {"like": files["reference"]}, data={"smile": 0.5, "part": "eyes"})
    assert np.array_equal(pixels(response), facemend.edit(HEAD, smile=0.5, like=ASTRONAUT, part="eyes"))


def test_an_analysis_can_be_changed_and_sent_back(http):
    analysis, (face,) = http.post("/api/analyze", files=PHOTO).json(), facemend.analyze(HEAD)
    labels = np.array(Image.open(io.BytesIO(base64.b64decode(analysis["faces"][0]["parsing_png"]))))
    assert np.array_equal(labels, face.parsing)
    labels[66:72, 80:100] = 2
    analysis["faces"][0]["landmarks"][48][0] -= 4
    files = PHOTO | {"geometry": ("g.json", json.dumps(analysis)), "parsing": ("p.png", encoded(PALETTE[labels]))}
    expected = facemend.edit(HEAD, geometry=face.changed(np.array(analysis["faces"][0]["landmarks"]), labels))
    assert np.array_equal(pixels(http.post("/api/edit", files=files)), expected)


def test_a_name_in_any_script_stays_text_in_the_header(http):
    response = http.post("/api/fill", files=FILES | {"photo": ("../бабушка 写真; x=1.jpeg", FILES["photo"][1])})
    kind, name = response.headers["content-disposition"].split(";")
    assert (kind, unquote(name)) == ("attachment", " filename*=UTF-8''бабушка 写真; x=1-mended.png")


@pytest.mark.parametrize(
    ("files", "data", "status", "cause"),
    [
        (PHOTO, {}, 400, "give a mask"),
        (FILES | {"photo": ("a.jpg", b"text")}, {}, 400, "a.jpg: not a picture"),
        (FILES | {"mask": ("m.png", encoded(HEAD_MASK[:50]))}, {}, 400, "m.png: is 230x50"),
        (FILES | {"photo": ("vast.pgm", b"P5 20000 10001 255 ")}, {}, 413, "200 megapixels"),
        (FILES | {"geometry": ("g.json", b"{}")}, {}, 400, "g.json: format is missing"),
        (FILES, {"face": "left"}, 400, "a face is a number"),
        (FILES, {"model": "/etc/model.onnx"}, 422, "model: Input should be"),
        (FILES, {"sede": 1}, 422, "sede"),
        ({"mask": FILES["mask"]}, {}, 422, "photo: Field required"),
    ],
)
def test_bad_input_names_its_cause(http, files, data, status, cause):
    response = http.post("/api/fill", files=files, data=data)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_iopaints_call(http):
    rgba, grey = np.dstack([HEAD, HEAD[..., 1] | 1]), np.where(HEAD_MASK, np.uint8(128), np.uint8(127))
    response = iopaint(http, encoded(rgba), encoded(grey), hd_strategy="Crop", sd_seed=-1)
    assert np.array_equal(pixels(response), facemend.fill(rgba, HEAD_MASK))
    assert (response.headers["x-seed"], response.headers["content-type"]) == ("0", "image/png")
    response = iopaint(http, encoded(HEAD, "JPEG"), encoded(HEAD_MASK | 255), sd_seed=42)
    assert (response.headers["x-seed"], response.headers["content-type"]) == ("42", "image/jpeg")
    response = iopaint(http, encoded(HEAD), encoded(HEAD_MASK[::2, ::2]))
    assert (response.status_code, set(response.json())) == (400, {"error", "detail", "body", "errors"})
    assert "115x110" in response.json()["errors"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8080", "Origin": "http://localhost:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "photos.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://photos.example"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(http, headers, status):
    assert http.get("/health", headers=headers).status_code == status


def test_any_other_address_needs_a_token(cli, monkeypatch):
    servers = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: (servers.append(server), sockets[0].close()))
    monkeypatch.setattr("facemend.server.launch.is_loopback", lambda address: False)
    token = cli("serve", "--port", 0, "--no-browser").stdout.split("#token=")[1].split()[0]
    client = TestClient(servers[0].config.app, "http://study.example")
    answers = [client.get("/api/editor/facts", headers={"Authorization": f"Bearer {each}"}) for each in ("x", token)]
    assert [each.status_code for each in (client.post("/api/fill"), *answers)] == [401, 401, 200]


def test_limits_give_413_and_429_and_old_photos_are_forgotten(http, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_BYTES", 4 * 2**20)
    keys = [http.post("/api/editor/open", files={"file": encoded(HEAD + each)}).json()["id"] for each in range(5)]
    assert [http.post("/api/editor/view", json={"picture": key}).status_code for key in keys[:2]] == [404, 200]
    assert http.post("/api/editor/open", files={"file": encoded(np.zeros((1100, 1000), np.uint8))}).status_code == 413
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    assert http.post("/api/fill", files=FILES).status_code == 413
    assert http.post("/api/v1/inpaint", content=iter([b" " * 600] * 2)).status_code == 413
    monkeypatch.setattr(limits, "WAITING_CALLS", 0)
    assert [each.status_code for each in (http.post("/api/fill"), http.get("/health"))] == [429, 200]


def test_a_large_upload_never_touches_the_disk(http, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda _: pytest.fail("written to disk"))
    files = {"photo": ("a.bmp", encoded(HEAD.repeat(4, 0).repeat(4, 1), "BMP")), "mask": FILES["mask"]}
    assert pixels(http.post("/api/fill", files=files)).shape == (880, 920, 3)


def test_sixteen_clients_get_the_bytes_of_a_lone_one():
    with Server() as server, httpx2.Client(base_url=server.url, trust_env=False, timeout=120) as client:

        def call(index):
            return client.post("/api/fill", files=FILES, data={"seed": index % 2}).raise_for_status().content

        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(call, range(32))) == [call(0), call(1)] * 16


SCHEMA = schemathesis.openapi.from_asgi("/openapi.json", create_app("sesame"))


@SCHEMA.parametrize()
@settings(max_examples=12, suppress_health_check=list(HealthCheck))
def test_no_call_gives_a_server_error_or_an_undescribed_answer(case):
    response = case.call(headers={"Authorization": "Bearer sesame"})
    checks = schemathesis.checks
    case.validate_response(response, checks=[checks.not_a_server_error, checks.status_code_conformance])
