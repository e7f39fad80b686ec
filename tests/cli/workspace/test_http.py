import ipaddress
import json
import signal
import socket
import ssl
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lorelog.base.addresses import Address
from lorelog.workspace.requests import RevokeToken
from lorelog_cli.workspace_server.rate_limit import RateLimit
from tests.builders import files_holding
from tests.program import Computer, eventually
from tests.workspaces import Bot, hosting, turn

FACT = "Staging runs on port 5433"


@pytest.fixture
def w(tmp_path):
    return Computer(tmp_path, "w1")


def test_missing_wrong_and_revoked_tokens_and_bad_bodies_are_refused(office, w, tmp_path):
    token, secret = office.token(office.people[0])
    with (tmp_path / "log").open("w") as log, hosting(w, stderr=log) as ready:
        url, bot = ready["url"], Bot(ready["url"], secret)
        paths, right = ("/mcp", "/rooms/ops/turns"), {"Authorization": f"Bearer {secret}"}

        def codes(headers, **body):
            return [httpx2.post(url + p, headers=headers, **body).status_code for p in paths]

        assert httpx2.get(f"{url}/health").json() == {"status": "ok"}
        assert httpx2.get(f"{url}/metrics").status_code == 401
        assert codes({}) == codes({"Authorization": f"Bearer {secret}0"}) == [401, 401]
        assert codes(right | {"Origin": "https://page.example"}) == [403, 403]
        as_json = right | {"Content-Type": "application/json"}
        assert codes(as_json, content=b"zeppelin" * 2**20) == [413, 413]
        assert codes(as_json, content=b"zeppelin") == [400, 400]
        endless = (b"[" * 2**20 for _ in range(5))
        assert httpx2.post(url + paths[1], headers=right, content=endless).status_code == 413
        assert bot.get("/mcp").status_code == 405
        assert "Direct" in bot.post("dm", turn(1, FACT), Direct=True).json()["error"]
        assert bot.post("dm", turn(1, FACT, direct=True)).status_code == 400
        queried = httpx2.post(f"{url}/rooms/dm/turns?direct=true", headers=right, json=[])
        assert queried.status_code == 400
        assert bot.post("dm", turn(1, FACT), direct=True).status_code == 403
        assert "`id`" in bot.post("ops", {"text": FACT}).json()["error"]
        bot.call("recall", query=["zeppelin"], fails=True)
        bot.call("remember", text="zeppelin", fails=True)
        bot.tells("zeppelin", turn(1, FACT))
        assert FACT in bot.call("recall", query="staging port")
        metrics = bot.get("/metrics").text

        office.ask(office.people[0], RevokeToken(token.id))
        assert codes(right) == [401, 401]

    assert 'lorelog_http_requests_total{route="rooms",status="202"} 1.0' in metrics
    for output in (metrics, (tmp_path / "log").read_text()):
        assert not any(private in output for private in ("zeppelin", "taging", secret))


def test_a_busy_token_and_a_guesser_are_slowed_and_nobody_else(office, w):
    busy, quiet = (office.token(office.people[0])[1] for _ in range(2))
    with hosting(w, "--rate-limit", 2) as ready, httpx2.Client(base_url=ready["url"]) as http:

        def ask(secret):
            return http.get("/metrics", headers={"Authorization": f"Bearer {secret}"})

        for secret in (busy, "wrong"):
            refused = eventually(lambda secret=secret: (r := ask(secret)).status_code == 429 and r)
            assert 0 < int(refused.headers["Retry-After"]) <= 30
        assert ask(quiet).status_code == 200


def test_a_rate_limit_is_earned_back_evenly_and_never_piles_up():
    now = 0
    rate_limit = RateLimit(2, lambda: now)

    assert [rate_limit.spend("a") for _ in range(3)] == [0, 0, 30]
    now = 30
    assert [rate_limit.spend("a") for _ in range(2)] == [0, 30]
    now = 3_000
    assert [rate_limit.spend("a") for _ in range(3)] == [0, 0, 30]


def test_beyond_loopback_it_takes_tls(office, w, tmp_path):
    certificate, key = self_signed(tmp_path)
    serve = ("workspace", "serve")
    assert "--tls-cert" in w.refusal(*serve, "--http", "0.0.0.0:0")
    assert "matching pair" in w.refusal(*serve, "--tls-cert", certificate, "--tls-key", certificate)
    office.memory.remember(FACT, scope="workspace")

    with hosting(w, "--tls-cert", certificate, "--tls-key", key) as ready:
        trust = ssl.create_default_context(cafile=certificate)
        bot = Bot(ready["url"], office.token(office.people[0])[1], verify=trust)

        assert ready["url"].startswith("https://") and FACT in bot.call("list")


def test_300_idle_connections_are_not_kept_and_lock_nobody_out(office, w):
    office.memory.remember(FACT, scope="workspace")
    with hosting(w) as ready, ExitStack() as stack:
        address = Address.parse(ready["url"].removeprefix("http://"))
        idle = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(300)]

        assert FACT in Bot(ready["url"], office.token(office.people[0])[1]).call("list")
        assert {one.recv(1) for one in idle[:150]} == {b""}


def test_turns_left_by_a_stop_are_extracted_and_ctrl_c_ends_it_cleanly(office, w):
    office.post(office.token(office.people[0])[0], "ops", turn(1, f"Nice zeppelin. {FACT}."))

    with w.start("workspace", "serve", "--json", "--http", "127.0.0.1:0") as process:
        try:
            assert json.loads(process.stdout.readline())["address"]
            eventually(
                lambda: office.memory.list() and not office.workspace_host.rooms.count_waiting()
            )
        finally:
            process.send_signal(signal.SIGINT)
        _, log = process.communicate(timeout=60)

    assert (process.returncode, "Traceback" in log) == (0, False)
    assert files_holding(w.home, "zeppelin") == []


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=workspace")
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day, pem = timedelta(days=1), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(host, critical=False).sign(key, hashes.SHA256())
    (certificate := folder / "certificate.pem").write_bytes(signed.public_bytes(pem))
    (private := folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return certificate, private
