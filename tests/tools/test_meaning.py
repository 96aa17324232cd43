"""Search by meaning, with real models. Without the hub they skip, unless GRAPHIUM_TEST_MODELS says they must run."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from django.db import connection
from django.test import override_settings
from django.test.utils import CaptureQueriesContext
from huggingface_hub import hf_hub_download

from knowledge.actions.notes import edit_note, set_state
from knowledge.embed.local import LocalEmbedder
from knowledge.embed.matrix import Matrix, to_bytes
from knowledge.jobs.embedding import embed_now
from knowledge.models import Page, State, Vector, VectorSet
from knowledge.search import meaning
from knowledge.search.vector_filling import passages_of
from tests.extract.samples import pdf_bytes
from tests.lab import cite, every_part, marker, markers, wait_until
from tests.mindgraph.mind import Mind

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REQUIRED = bool(os.environ.get("GRAPHIUM_TEST_MODELS"))
NOTES = {
    "Oven.md": "The furnace stopped heating overnight because its thermocouple had failed.",
    "Bread.md": "Sourdough rises slowly in a cold kitchen.",
    "Trip.md": "The train to the conference leaves at nine.",
    "焼結.md": "試料を真空中で焼結したところ、冷却中に割れてしまった。",
    "天気.md": "明日は朝から雨が降るらしい。",
}
PARAPHRASE = "broken kiln temperature sensor"


@pytest.fixture
def use(lab):
    def use_model(name):
        overridden.append(override_settings(GRAPHIUM_EMBEDDING_MODEL=name))
        overridden[-1].enable()
        if not meaning.load_model() and not REQUIRED:
            pytest.skip(meaning.why_no_model())
        assert embed_now(lab.person.vault_id) == ""

    overridden = []
    yield use_model
    for settings in reversed(overridden):
        settings.disable()


def test_a_paraphrase_is_found_with_its_block_and_nonsense_is_not(lab, use):
    lab.import_files(
        NOTES
        | {"Diary.md": "We had lunch in the park with friends.\n\n" * 60 + "My laptop crashed and lost its files."}
    )
    assert lab.titles_found(PARAPHRASE) == []
    use(ENGLISH)
    assert lab.titles_found(PARAPHRASE) == ["Oven"]
    reply = lab("search_notes", query=PARAPHRASE)
    assert ("by meaning only" in reply, "Search by meaning" in reply, "thermocouple" in reply) == (True, False, True)
    for nonsense in (
        "xqzvw plkjh",
        "asdfghjkl",
        "Bi2Te3",
        "12345",
        "???",
        '"kiln sensor"',
        "purple elephants juggling",
    ):
        assert lab.titles_found(nonsense) == []


def test_filters_the_trash_and_edits_hold_for_meaning_at_once(lab, use):
    inside = lab.note("Oven", NOTES["Oven.md"], folder="A")
    lab.import_files({f"B/{number}.md": f"The oven's heat probe broke, case {number}." for number in range(60)})
    use(ENGLISH)
    assert lab.titles_found(PARAPHRASE, folder="A") == ["Oven"]
    assert lab.titles_found(PARAPHRASE, kind="topic") == []
    ids = [
        one for part in every_part(lab, "search_notes", query="broken oven", limit=7) for one in markers("noteId", part)
    ]
    assert len(ids) == len(set(ids)) >= 60
    edit_note(lab.person, inside.id, body="Sourdough.")
    reply = lab("search_notes", query=PARAPHRASE, folder="A")
    assert (reply.startswith("No page"), "still catching up" in reply) == (True, True)
    edit_note(lab.person, inside.id, body=NOTES["Oven.md"])
    made = Vector.objects.count()
    use(ENGLISH)
    assert (lab.titles_found(PARAPHRASE, folder="A"), Vector.objects.count()) == (["Oven"], made)
    set_state(lab.person, [inside.id], State.TRASHED)
    assert lab.titles_found(PARAPHRASE, folder="A") == []


def test_a_search_without_filters_reads_no_list_of_all_pages(lab, use):
    lab.import_files(NOTES)
    use(ENGLISH)
    with CaptureQueriesContext(connection) as queries:
        lab.titles_found(PARAPHRASE)
    assert [
        one["sql"]
        for one in queries
        if 'FROM "knowledge_page"' in one["sql"]
        and '"id" IN' not in one["sql"]
        and "ANY(" not in one["sql"]
        and '"kind" IN' not in one["sql"]
    ] == []


def test_an_english_model_leaves_japanese_results_as_they_were(lab, use):
    lab.import_files(NOTES | {"Zn4Sb3.md": "Zn4Sb3 の sintering 条件を真空中で調べて記録した。"})
    queries = ["真空中の焼結", "雨", "Zn4Sb3 sintering"]
    by_words = [lab.titles_found(query) for query in queries]
    use(ENGLISH)
    assert [lab.titles_found(query)[: len(found)] for query, found in zip(queries, by_words, strict=True)] == by_words
    assert Vector.objects.count() == 3


@pytest.mark.skipif(not REQUIRED, reason="downloads 470 MB; set GRAPHIUM_TEST_MODELS")
@pytest.mark.release
def test_with_a_multilingual_model_an_english_question_finds_a_japanese_note(lab, use):
    lab.import_files(NOTES)
    use(MULTILINGUAL)
    assert lab.titles_found("Which specimen cracked while it was cooling?")[0] == "焼結"
    assert lab.titles_found("Will it rain tomorrow?")[0] == "天気"
    diary = "".join(
        f"{day}日目は会議に出席し、来年度の予算と出張の日程について担当者と長く話し合った。" for day in range(1, 24)
    )
    lab.import_files(
        {"日誌.md": f"{diary}\n\n真空ポンプから油が漏れて、実験室の床が汚れた。油を拭き取り、ポンプを修理に出した。"}
    )
    use(MULTILINGUAL)
    hit = lab("search_notes", query="Which pump leaked oil on the floor?")
    assert ("1. 日誌" in hit, "真空ポンプから油" in hit) == (True, True), hit


def test_a_passage_that_is_too_long_is_cut_between_paragraphs_but_not_below_a_heading(lab):
    filler = "".join(f"{day}日目は会議に出席した。" for day in range(60))
    lab.import_files({"Diary.md": f"{filler}\n\n## Pump\n\nIt leaks oil."})
    [passages] = passages_of(Page.TABLE, [Page.objects.get().id]).values()
    assert [*passages.texts.values()][-1] == "Diary. Pump It leaks oil."


def test_no_passage_is_longer_than_the_model_reads(lab, use):
    note = lab.note("A long title " * 30, " ".join(f"CuGaTe{number}.{number} μV/K;" for number in range(600)))
    use(ENGLISH)
    model = meaning.loaded_model()
    passages = passages_of("page", [note.id], model)[note.id].texts.values()
    assert max(map(model.tokens_in, passages)) <= 256
    assert all(f"CuGaTe{number}." in " ".join(passages) for number in range(600))


@pytest.mark.skipif(not REQUIRED, reason="downloads 90 MB; set GRAPHIUM_TEST_MODELS")
@pytest.mark.release
def test_without_onnxruntime_the_default_model_runs_in_numpy_and_doctor_says_so(lab):
    lab.import_files(NOTES)
    (lab.scratch / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
    env = {"PYTHONPATH": str(lab.scratch), "GRAPHIUM_EMBEDDING_MODEL": ENGLISH}
    assert ("but for" in lab.run("reindex", env=env).stdout, Vector.objects.count()) == (False, 3)
    assert "runs in numpy" in lab.run("doctor", env=env).stdout


@pytest.mark.skipif(not REQUIRED, reason="downloads 90 MB; set GRAPHIUM_TEST_MODELS")
@pytest.mark.release
def test_the_numpy_network_agrees_with_onnx(use):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    files = [Path(hf_hub_download(name, file)) for file in ("tokenizer.json", "model.safetensors", "config.json")]
    use(ENGLISH)
    ours, theirs = (
        model.embed_query(PARAPHRASE) for model in (LocalEmbedder(name, *files, None), meaning.loaded_model())
    )
    assert ours @ theirs > 0.97


def test_files_claims_and_duplicates_are_found_by_meaning(lab, use):
    lab.import_files({"manual.pdf": pdf_bytes([NOTES["Bread.md"], NOTES["Oven.md"]])})
    lab.run_jobs()
    note = lab.note("Run")
    task_id = marker("taskId", lab("start_claim_task", noteId=str(note.id)))
    lab.claims(note, NOTES["Oven.md"], NOTES["Trip.md"])
    for title in ("Hot pressing", "Compaction under heat", "Pressing at 873 K", "Pressing at 973 K"):
        text = (
            "A furnace log."
            if "K" in title
            else "Powder is densified by applying heat and uniaxial pressure in a graphite die."
        )
        lab.topic(title, f"{text} {cite(note)}")
    use(ENGLISH)
    assert "page 2: The furnace" in lab("search_media", query=PARAPHRASE)
    assert lab("find_claims_for_task", taskId=task_id, query=PARAPHRASE).splitlines()[1::2] == [
        f"- c1: {NOTES['Oven.md']} (already drawn from this source)"
    ]
    report = lab("check_knowledge")
    assert report.count("very close in meaning") == 1
    assert "Compaction under heat" in report


def test_two_servers_fill_in_the_background_and_the_next_start_reuses_it(lab, use):
    use(ENGLISH)
    lab.import_files(NOTES)
    env = {name: value for name, value in os.environ.items() if name.startswith("HF_")} | {
        "GRAPHIUM_EMBEDDING_MODEL": ENGLISH
    }
    with lab.connect(env=env) as first, lab.connect(env=env) as second:
        for call in (first, second):
            wait_until(lambda call=call: "1. Oven" in call("search_notes", query=PARAPHRASE))
    with lab.connect("--read-only", env=env) as reader:
        wait_until(lambda: "1. Oven" in reader("search_notes", query=PARAPHRASE))
    assert VectorSet.objects.values_list("revision", "holder").get() == (1, None)


def test_without_its_model_search_works_by_words_and_says_so(lab):
    lab.import_files(NOTES)
    with lab.connect(env={"GRAPHIUM_EMBEDDING_MODEL": "nobody/nothing", "HF_HUB_OFFLINE": "1"}) as call:
        wait_until(lambda: "hub is out of reach" in call("search_notes", query="furnace"))
        assert "1. Oven" in call("search_notes", query="furnace")
    assert "but for its vectors" in lab.run("reindex", env={"GRAPHIUM_EMBEDDING_MODEL": str(lab.scratch)}).stdout


class Endpoint(BaseHTTPRequestHandler):
    """Texts about heat point one way, and every other text a way of its own."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        seeds = [1 if "furnace" in text or "kiln" in text else sum(text.encode()) for text in texts]
        data = [
            {"index": at, "embedding": np.random.default_rng(seed).normal(size=200).tolist()}
            for at, seed in enumerate(seeds)
        ]
        self.server.inputs += texts
        is_refused = any(len(text) > 500 or "forbidden" in text for text in texts)
        self.send_response(400 if is_refused else self.server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data, "error": {"message": "No such model."}}).encode())

    def log_message(self, *arguments):
        pass


def test_an_endpoint_gives_the_vectors_and_its_failure_leaves_words(lab, use):
    lab.import_files(NOTES)
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.status, server.inputs = 200, []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        use(f"http://127.0.0.1:{server.server_port}/v1#any")
        assert lab.titles_found(PARAPHRASE) == ["Oven"]
        server.status = 500
        reply = lab("search_notes", query="furnace")
        server.shutdown()
    assert ("1. Oven" in reply, "by words only" in reply) == (True, True)


def test_an_input_that_an_endpoint_refuses_costs_no_other_and_e5_gets_its_prefixes(lab, use):
    lab.import_files(NOTES | {"Long.md": "Words go on. " * 60 + "The furnace.", "Refused.md": "A forbidden text."})
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.status, server.inputs = 200, []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        use(f"http://127.0.0.1:{server.server_port}/v1#intfloat/e5-small-v2")
        assert lab.titles_found(PARAPHRASE) == ["Oven", "Long"]
        assert (server.inputs[-1], f"passage: Oven. {NOTES['Oven.md']}" in server.inputs) == (
            f"query: {PARAPHRASE}",
            True,
        )
        server.status, made = 400, Vector.objects.count()
        lab.note("New")
        assert ("answered 400: No such model." in embed_now(lab.person.vault_id), Vector.objects.count()) == (
            True,
            made,
        )
        server.shutdown()


def test_the_sign_bit_search_finds_what_the_exact_one_does_and_obeys_its_mask():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(300, 200))
    vectors = (centres.repeat(10, axis=0) + rng.normal(size=(3000, 200))).astype(np.float32)
    matrix = Matrix(200)
    for part in np.array_split(vectors, 7):
        matrix.append([to_bytes(vector) for vector in part])
    wanted = np.arange(3000) % 2 == 0
    for number, centre in enumerate(centres[:20].astype(np.float32)):
        assert set(matrix.nearest(centre, wanted, 5, exact_up_to=200)) == set(range(10 * number, 10 * number + 10, 2))


def test_typed_nodes_are_searched_by_words_by_meaning_or_by_both(lab, use):
    lab.use("mindgraph")
    mind = Mind(lab)
    for label in (NOTES["Oven.md"], NOTES["Bread.md"]):
        mind("capture", "observation", label=label)
    lab.note("Sensor", "An invoice for a violin, a ferry ticket and a pizza.")
    use(ENGLISH)
    found = {action: mind.labels(action, query=PARAPHRASE) for action in ("text", "semantic", "hybrid")}
    assert (found["text"], found["semantic"][0], len(found["hybrid"])) == (["Sensor"], NOTES["Oven.md"], 2)
