import io
import re
import signal
import socket
import subprocess
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil
import pytest
from django.contrib.auth.models import User

from knowledge.actions.materials import add_material
from knowledge.models import Job
from tests.lab import wait_until
from tests.served import served


def visitor():
    return build_opener(HTTPCookieProcessor(), ProxyHandler({}))


def test_the_first_run_prints_a_link_that_works_once(lab):
    with served(lab) as printed:
        link = re.search(r"http://127\.0\.0\.1:\d+/sign-in/\S+", printed)[0]
        owner = visitor()
        with owner.open(link) as home:
            assert home.url.endswith("/admin/")
            stylesheet = re.search(r'href="(/static/[^"]+\.css)', home.read().decode())[1]
        with owner.open(link.partition("/sign-in")[0] + stylesheet) as response:
            assert response.status == 200
        with visitor().open(link) as again:
            assert "/login/" in again.url
    assert not User.objects.get().has_usable_password()


def test_no_link_is_printed_once_there_is_a_password(lab):
    User.objects.create_superuser("curator", password="a long passphrase")
    with served(lab) as printed:
        assert "sign-in" not in printed


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.one_database
def test_serve_starts_a_worker_that_stops_with_it(lab, ending):
    add_material(lab.person, io.BytesIO(b"text"), "a.txt")
    with lab.start("serve", "--port", "0", stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(Job.objects.filter(state="done").exists)
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(ending)
    assert len(children) >= 3
    wait_until(lambda: not any(map(is_alive, children)))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_taken_port_is_one_clear_line(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = lab.run("serve", "--port", taken.getsockname()[1])
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "--port" in result.stderr
