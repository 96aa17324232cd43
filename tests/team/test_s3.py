"""Files in a bucket, on a moto server of this test's own."""

import base64
import json

import pytest

from benchmarks.scratch import scratch_installation
from tests.extract.samples import pdf_bytes

pytest.importorskip("storages", reason="the s3 extra is not installed")
moto_server = pytest.importorskip("moto.server")


@pytest.fixture
def bucket():
    import boto3

    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    # With keys given, boto looks for credentials nowhere else.
    s3 = {
        "ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "REGION_NAME": "us-east-1",
        "ACCESS_KEY": "a",
        "SECRET_KEY": "b",
    }
    client = boto3.client(
        "s3", endpoint_url=s3["ENDPOINT_URL"], region_name="us-east-1", aws_access_key_id="a", aws_secret_access_key="b"
    )
    client.create_bucket(Bucket="lab")
    yield {f"GRAPHIUM_S3_{name}": value for name, value in s3.items()} | {"GRAPHIUM_FILES": "s3://lab/files"}
    server.stop()


def test_a_file_in_a_bucket_is_read_checked_and_backed_up(lab, bucket):
    data = base64.b64encode(pdf_bytes(["One.", "It melts at 1150 K."])).decode()
    with lab.connect(env=bucket) as call:
        added = json.loads(call("add_material", name="a.pdf", bytes_base64=data))
        assert "1150 K" in call("get_source_text", sourceId=added["sourceId"])
    assert not (lab.root / "files").exists()
    assert "All 1 match" in lab.run("doctor", env=bucket).stdout
    assert lab.run("backup", archive := lab.scratch / "a.zip", env=bucket).returncode == 0
    with scratch_installation() as env:
        env |= {"GRAPHIUM_DATABASE_URL": ""}
        assert lab.run("restore", archive, env=env | bucket | {"GRAPHIUM_FILES": "s3://lab/restored"}).returncode == 0
        assert "a.pdf is missing" in lab.run("doctor", env=env | bucket | {"GRAPHIUM_FILES": "s3://lab/empty"}).stdout
