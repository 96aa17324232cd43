import io
import os
import signal
from contextlib import contextmanager, suppress

import psutil
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from knowledge.actions.jobs import retry_jobs
from knowledge.actions.materials import add_material
from knowledge.jobs.runner import run_job
from knowledge.models import Extraction, Job, Material, TextPart
from knowledge.models.files import local_path
from tests.extract.samples import pdf_bytes
from tests.lab import wait_until


@contextmanager
def cluster(lab):
    with lab.start("qcluster", env={"GRAPHIUM_JOB_LEASE_SECONDS": "2"}, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def readers_below(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if "knowledge.extract.child" in " ".join(child.cmdline()) else []
    return found


def test_a_real_worker_takes_an_upload_to_searchable_text_even_if_killed_midway(lab, browser):
    upload = SimpleUploadedFile("paper.pdf", pdf_bytes(["Filler."] * 150 + ["The zirconia cracked."]))
    browser.post("/admin/knowledge/material/add/", {"files": [upload]})
    assert "queued" in browser.get("/admin/knowledge/job/").text.lower()
    with cluster(lab) as process:
        (reader, *_) = wait_until(lambda: readers_below(process))
    reader.wait(30)
    assert (Job.objects.get().state, Extraction.objects.count()) == ("running", 0)
    with cluster(lab):
        wait_until(Job.objects.filter(state="done").exists)
    assert (Job.objects.get().attempts, TextPart.objects.count()) == (2, 151)
    assert "page 151: The zirconia cracked." in lab("search_media", query="zirconia")


def test_a_repeated_message_does_nothing(lab):
    add_material(lab.person, io.BytesIO(b"text"), "a.txt")
    for _ in range(2):
        run_job(Job.objects.get().id)
    assert (Job.objects.get().attempts, TextPart.objects.count()) == (1, 1)


def test_attempts_are_bounded_and_a_person_can_retry(lab, monkeypatch):
    add_material(lab.person, io.BytesIO(b"text" * 20_000), "a.txt")
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", str(lab.scratch / "no-python"))
        for _ in range(5):
            Job.objects.update(due_at=timezone.now())
            lab.run_jobs()
    job = Job.objects.get()
    assert (job.state, job.attempts, job.message.split(":")[0]) == ("failed", 3, "UNAVAILABLE")
    assert retry_jobs(lab.person, [job.id]) == 1
    lab.run_jobs()
    assert Extraction.objects.get().characters == 80_000


def test_only_short_plain_text_is_read_without_a_child_process(lab, monkeypatch):
    add_material(lab.person, io.BytesIO("温度,873 K".encode("utf-16")), "a.csv")
    add_material(lab.person, io.BytesIO(b"<!doctype html><p>text</p>"), "b.txt")
    monkeypatch.setattr("sys.executable", str(lab.scratch / "no-python"))
    lab.run_jobs()
    assert [part.text.strip() for part in TextPart.objects.all()] == ["温度,873 K"]
    assert Job.objects.get(state="queued").message.startswith("UNAVAILABLE")


def test_a_job_that_keeps_killing_its_process_ends_as_failed(lab):
    add_material(lab.person, io.BytesIO(b"text"), "a.txt")
    Job.objects.update(state="running", attempts=3)
    lab.run_jobs()
    assert (Job.objects.get().state, Extraction.objects.count()) == ("failed", 0)


def test_a_missing_file_is_named_and_adding_it_again_mends_it(lab):
    material = add_material(lab.person, io.BytesIO(b"text"), "a.txt").material
    local_path(material.vault_id, material.sha256).unlink()
    lab.run_jobs()
    assert Job.objects.get().message.startswith("FILE_MISSING")
    add_material(lab.person, io.BytesIO(b"text"), "a.txt")
    assert "text" in lab("get_source_text", sourceId=material.source_id)


def test_the_admin_adds_several_and_never_runs_an_upload(lab, browser):
    files = [SimpleUploadedFile("a.html", b"<html><script>1</script>"), SimpleUploadedFile("b.csv", b"1")]
    page = browser.post("/admin/knowledge/material/add/", {"files": files, "urls": "ftp://nope"}).text
    assert "ftp://nope: Give an http" in page
    assert Material.objects.count() == 2
    address = f"/materials/{Material.objects.get(name='a.html').id}"
    assert "Waiting to be read" in browser.get(f"{address}/").text
    response = browser.get(f"{address}/file/")
    assert (response["Content-Type"], response["Content-Disposition"][:10]) == (
        "application/octet-stream",
        "attachment",
    )
    assert b"".join(response.streaming_content) == b"<html><script>1</script>"
