"""Downloads, against a server on the loopback address."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import fetching, read_station

ID = "ghcn:XX000000001"
GHCN = (
    b"STATION,DATE,LATITUDE,LONGITUDE,NAME,PRCP,PRCP_ATTRIBUTES\n"
    b'XX000000001,2020-01-01,1.5,2.5,HILL,  25,",,7"\n'
)
POWER = b"Location: Latitude  -6.6   Longitude 106.8\nYEAR,MO,DY,PRECTOTCORR\n2020,1,1,4.25\n"


def reply(body, status=200, missing_bytes=0, delay=0):
    return SimpleNamespace(body=body, status=status, length=len(body) + missing_bytes, delay=delay)


@pytest.fixture
def service(monkeypatch, tmp_path):
    """Gives its `replies` in turn, repeats the last, and keeps the paths that were `asked`."""
    state = SimpleNamespace(replies=[], asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            answer = state.replies.pop(0) if len(state.replies) > 1 else state.replies[0]
            if answer.delay:
                return time.sleep(answer.delay)
            self.send_response(answer.status)
            self.send_header("Content-Length", str(answer.length))
            if answer.status == 302:
                self.send_header("Location", "/moved.csv")
            self.end_headers()
            return self.wfile.write(answer.body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(fetching, "GHCN_URL", f"http://127.0.0.1:{server.server_port}/ghcn")
    monkeypatch.setattr(fetching, "POWER_URL", f"http://127.0.0.1:{server.server_port}/power")
    monkeypatch.setattr(fetching, "BACKOFF_SECONDS", 0)
    monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield state
    server.shutdown()
    server.server_close()


def test_ghcn_is_retried_cached_and_refreshed(service):
    service.replies = [reply(b"", 503), reply(GHCN), reply(GHCN.replace(b" 25", b" 70"))]
    for _ in range(2):
        station = read_station(ID.lower())
        assert (station.name, station.lat, station.record["rain_mm"].sum()) == ("HILL", 1.5, 2.5)
    assert service.asked == ["/ghcn/XX000000001.csv"] * 2
    assert read_station(ID, refresh=True).record["rain_mm"].sum() == 7


def test_retries_go_on_after_a_redirect(service):
    service.replies = [reply(b"", 302), reply(b"", 503), reply(GHCN)]
    assert read_station(ID).record["rain_mm"].sum() == 2.5
    assert service.asked == ["/ghcn/XX000000001.csv", "/moved.csv", "/moved.csv"]


def test_a_download_is_read_though_the_cache_cannot_be_written(service, tmp_path, caplog):
    (tmp_path / "downloads").write_text("a file in the folder's place")
    service.replies = [reply(GHCN)]
    assert read_station(ID).record["rain_mm"].sum() == 2.5
    assert "The download is not kept" in caplog.text


def test_power_is_labelled_as_modelled(service):
    service.replies = [reply(POWER)]
    station = read_station("power:-6.6, 106.8")
    assert station.name == "NASA POWER -6.6, 106.8 (modelled)"
    assert (station.lat, station.lon, station.record["rain_mm"].sum()) == (-6.6, 106.8, 4.25)
    query = dict(parse_qsl(urlsplit(service.asked[0]).query))
    assert (float(query["latitude"]), float(query["longitude"])) == (-6.6, 106.8)
    assert (query["parameters"], query["start"]) == ("PRECTOTCORR", "19810101")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (reply(b"<html>Not Found</html>", 404), "no record ghcn:XX000000001"),
        (reply(GHCN, missing_bytes=500), "cut off"),
        (reply(b"\n<!DOCTYPE html><p>Down for maintenance"), "a web page"),
        (reply(b'{"messages": ["Bad start date"]}', 422), "HTTP 422.*Bad start date"),
        (reply(b"", 429), "HTTP 429"),
        (reply(b"STATION,DATE,TMAX\nX,2020-01-01,5\n"), "cannot be used: Found no rows"),
    ],
)
def test_a_bad_reply_is_named_and_leaves_the_cache_alone(service, tmp_path, answer, message):
    service.replies = [reply(GHCN), answer]
    read_station(ID)
    with pytest.raises(LunarbookError, match=message):
        read_station(ID, refresh=True)
    assert [path.read_bytes() for path in (tmp_path / "downloads").iterdir()] == [GHCN]


def test_a_silent_server_times_out(service, monkeypatch):
    monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.05)
    service.replies = [reply(b"", delay=0.2)]
    with pytest.raises(LunarbookError, match="failed"):
        read_station(ID)


def test_a_reply_past_the_limit_is_refused(service, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_FILE_BYTES", 10)
    service.replies = [reply(GHCN)]
    with pytest.raises(LunarbookError, match="past the limit"):
        read_station(ID)


@pytest.mark.parametrize("station", ["ghcn:", "ghcn:../secrets1", "power:95,0", "power:Bogor"])
def test_a_bad_address_is_never_asked_for(service, station):
    with pytest.raises(LunarbookError, match="is not a download"):
        read_station(station)
    assert not service.asked


@pytest.mark.parametrize(
    ("station", "folder", "total"),
    [(ID, "ghcn_access_csv", 31851.6), ("power:35.03,24.83", "nasa_power", 18271.29)],
)
def test_real_replies(service, real_data, station, folder, total):
    service.replies = [reply(next((real_data / "formats" / folder).iterdir()).read_bytes())]
    assert read_station(station).record["rain_mm"].sum() == pytest.approx(total)
