import gzip
import socket
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from knowledge.extract.addresses import is_public
from knowledge.extract.fetch import PAGE_BYTES, Fetched, check_url, fetch_url
from knowledge.extract.result import Cause, ExtractionError
from tests.extract.samples import WebPage, web_server

pytestmark = pytest.mark.usefixtures("fetching")

PUBLIC = "93.184.215.14"
NOT_PUBLIC = [
    *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.7.7", "100.64.0.1"),
    *("224.0.0.251", "233.1.1.1", "255.255.255.255", "192.0.0.100", "198.18.0.1"),
    *("::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1", "::ffff:127.0.0.1", "::ffff:93.184.215.14"),
    *("::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "2001:0:a00:1::1", "2a00:1::5efe:10.0.0.1", "not an address"),
]


class Network:
    """Invented names, and a fence: a connection to anything but a test's own server is recorded and never made."""

    def __init__(self):
        self.names = {"lab.test": ["127.0.0.1"]}
        self.open_ports = set()
        self.attempts = []

    def resolve(self, host, port):
        if host not in self.names:
            raise socket.gaierror(host)
        return self.names[host]

    def fetch(self, url, **options):
        return fetch_url(url, **{"resolver": self.resolve, "allowed_hosts": ["lab.test"], **options})

    def refusal(self, url, **options):
        with pytest.raises(ExtractionError) as raised:
            self.fetch(url, **options)
        return raised.value


@pytest.fixture(autouse=True)
def network(monkeypatch):
    network = Network()
    connect = socket.socket.connect

    def fenced_connect(self, address):
        network.attempts.append(address[0])
        if address[0] != "127.0.0.1" or address[1] not in network.open_ports:
            raise ConnectionRefusedError
        connect(self, address)

    def no_look_up(host, port, *arguments, **options):
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, port))]

    monkeypatch.setattr(socket.socket, "connect", fenced_connect)
    monkeypatch.setattr(socket, "getaddrinfo", no_look_up)
    return network


@pytest.fixture
def site(network):
    with web_server() as site:
        site.host = "lab.test"
        network.open_ports.add(site.port)
        yield site


def redirect(location):
    return WebPage(status=302, headers={"Location": location})


@pytest.mark.parametrize(
    "url",
    [
        *("", "lab.test/page", "file:///notes.txt", "ftp://lab.test/", "http://", "http:///page", "http://[::1"),
        *("http://me:secret@lab.test/", "http://lab.test\\@other.test/", "http://lab.test:port/", "http://lab.test:0/"),
        *("http://lab test/", "http://lab..test/", "http://lab.test/\r\nCookie: x", "http://lab.test/\udc80"),
    ],
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(ExtractionError) as raised:
        check_url(url)
    assert raised.value.cause is Cause.ADDRESS_REFUSED
    assert "secret" not in raised.value.message


def test_checking_a_url_touches_no_network(network):
    for url in ("HTTPS://Lab.test:8443/a b?q=é#top", "http://研究.test/", "http://[::1]/", "http://10.0.0.1/"):
        check_url(url)
    assert network.attempts == []


def test_an_allowed_host_is_fetched_directly_whatever_proxy_is_set(network, site, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://proxy.test:3128")
    site.pages["/%E7%84%BC%20a?q=%20"] = WebPage(
        gzip.compress(b"log"), "text/plain", headers={"Content-Encoding": "gzip"}
    )
    url = site.url("/焼 a?q=%20#top")
    assert network.fetch(url, allowed_hosts=["not a host", "LAB.test."]) == Fetched(url, "text/plain", b"log")
    assert site.requests[0][0] == f"lab.test:{site.port}"
    assert network.attempts == ["127.0.0.1"]


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_never_dialled(network, address):
    network.names["inner.test"] = [address]
    error = network.refusal("http://inner.test/")
    assert (error.cause, network.attempts) == (Cause.ADDRESS_REFUSED, [])
    assert "GRAPHIUM_FETCH_ALLOWED_HOSTS" in error.message


def test_public_addresses_pass():
    assert is_public(PUBLIC)
    assert is_public("2a00:1:2::3")


def test_the_address_dialled_is_the_one_that_was_checked(network, site):
    answers = iter([["127.0.0.1", PUBLIC], ["127.0.0.1"]])
    error = network.refusal(site.url(), allowed_hosts=(), resolver=lambda host, port: next(answers))
    assert (error.cause, network.attempts, site.requests) == (Cause.FETCH_FAILED, [PUBLIC], [])


def test_the_next_address_is_tried_when_one_is_dead(network, site):
    network.names["lab.test"] = [PUBLIC, "127.0.0.1"]
    site.pages["/"] = "up"
    assert network.fetch(site.url()).body == b"up"


@pytest.mark.parametrize(
    "location", ["http://inner.test:{port}/inner", "file:///notes.txt", "//me@lab.test:{port}/inner"]
)
def test_each_redirect_is_checked(network, site, location):
    network.names["inner.test"] = ["127.0.0.1"]
    site.pages.update({"/": redirect(location.format(port=site.port)), "/inner": "private"})
    assert network.refusal(site.url()).cause is Cause.ADDRESS_REFUSED
    assert [path for _, path in site.requests] == ["/"]


def test_five_redirects_are_followed_and_six_are_not(network, site):
    site.pages.update({f"/{hop}": redirect(str(hop - 1)) for hop in range(1, 7)})
    site.pages["/0"] = "end"
    assert network.fetch(site.url("/5")).url == site.url("/0")
    assert network.refusal(site.url("/6")).cause is Cause.FETCH_FAILED


def test_the_size_limit_counts_unpacked_bytes(network, site):
    for path, size in (("/full", PAGE_BYTES), ("/over", PAGE_BYTES + 1)):
        site.pages[path] = WebPage(gzip.compress(bytes(size), 1), headers={"Content-Encoding": "gzip"})
    assert len(network.fetch(site.url("/full")).body) == PAGE_BYTES
    assert network.refusal(site.url("/over")).cause is Cause.TOO_LARGE


@pytest.mark.parametrize(
    ("opening", "piece", "pause", "seconds", "cause"),
    [
        (b"HTTP/1.0 200 OK\r\n\r\n", b"x" * 99_999, 0, 60, Cause.TOO_LARGE),
        (b"HTTP/1.0 200 OK\r\n\r\n", b"x", 0.02, 0.3, Cause.TIMED_OUT),
        (b"HTTP/1.0 200 OK\r\nSlow: ", b"x", 0.02, 0.3, Cause.TIMED_OUT),
    ],
    ids=["flood", "dripped body", "dripped header"],
)
def test_an_endless_answer_is_cut_off(network, site, opening, piece, pause, seconds, cause):
    def pour(handler):
        handler.wfile.write(opening)
        while True:
            handler.wfile.write(piece)
            time.sleep(pause)

    site.pages["/"] = pour
    assert network.refusal(site.url(), seconds=seconds).cause is cause


def test_a_look_up_that_hangs_times_out(network):
    released = threading.Event()
    error = network.refusal("http://lab.test/", seconds=0.1, resolver=lambda host, port: released.wait())
    released.set()
    assert error.cause is Cause.TIMED_OUT


def test_failures_say_what_happened(network, site):
    site.pages["/short"] = WebPage("half", headers={"Content-Length": "99"})
    site.pages["/garbled"] = lambda handler: handler.wfile.write(b"no status line\r\n")
    expected = {
        site.url("/absent"): "404",
        site.url("/short"): "incomplete",
        site.url("/garbled"): "broken",
        "http://unknown.test/": "not found",
    }
    for url, words in expected.items():
        error = network.refusal(url)
        assert error.cause is Cause.FETCH_FAILED
        assert words in error.message


def test_the_certificate_is_checked_against_the_name(network, tmp_path, monkeypatch):
    certificate = tmp_path / "lab.pem"
    certificate.write_bytes(self_signed("lab.test"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    network.names["other.test"] = ["127.0.0.1"]
    with web_server(tls) as site:
        network.open_ports.add(site.port)
        site.pages["/"] = "secure"
        assert "certificate" in network.refusal(f"https://lab.test:{site.port}/").message
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert network.fetch(f"https://lab.test:{site.port}/").body == b"secure"
        assert (
            "certificate" in network.refusal(f"https://other.test:{site.port}/", allowed_hosts=["other.test"]).message
        )


def self_signed(host):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.sign(key, hashes.SHA256()).public_bytes(pem) + private
