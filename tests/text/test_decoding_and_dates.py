import codecs
from zoneinfo import ZoneInfo

import pytest

from knowledge.text.dates import date_within, read_date
from knowledge.text.decoding import NotText, decode_text

JAPANESE = ["# 焼結\n試料を 850 ℃ で焼結した。\n", "焼結温度 873 K\n", "850 ℃で加熱\n", "ガラス\n"]
WESTERN = ["Heat to 600 °C.\n", "It’s 5 µm ± 1 — “fine”\n", "Müller’s café, 5 Å\n", "été\n", "5 °±1\n"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, encoding) for text in JAPANESE for encoding in [*UNICODE, "cp932"]]
    + [(text, encoding) for text in WESTERN for encoding in [*UNICODE, "cp1252"]]
    + [(text, encoding) for text in WESTERN[:3] for encoding in ("utf-16-le", "utf-16-be", "utf-32-le")]
    + [("Add 50 µL and 20 µL at 37 °C.\n", "cp1252"), ("Próbkę wyżarzano w piecu przez dwie godziny.\n", "cp1250")]
    + [("Образец отжигали два часа.\n", "cp1251")]
    + [(JAPANESE[0], encoding) for encoding in ("euc_jp", "iso2022_jp", "utf-16-le")],
)
def test_text_survives_the_way_it_was_saved(text, encoding):
    assert decode_text(text.replace("\n", "\r\n").encode(encoding)).text == text


def test_unknown_characters_are_replaced_visibly():
    assert decode_text(b"20\x0030 K").text == "20\ufffd30 K"
    assert decode_text("焼結した".encode() + b"\xff").text == "焼結した\ufffd"
    assert decode_text(codecs.BOM_UTF8 + b"\xff").replaced == 1


def test_binary_data_is_no_text():
    with pytest.raises(NotText):
        decode_text(bytes(range(256)) * 4)


TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.mark.parametrize(
    "text", ["2026-03-14", "2026/3/14", "２０２６年３月１４日", "[[2026-03-14]]", "14.03.2026", "March 14th, 2026"]
)
def test_dates(text):
    assert read_date(text, TOKYO).isoformat() == "2026-03-14T00:00:00+09:00"


@pytest.mark.parametrize("text", ["01/02/2026", "2026-13-40", "soon", "0001-01-01"])
def test_unclear_dates_are_not_guessed(text):
    assert read_date(text, TOKYO) is None


def test_dates_in_file_names():
    assert date_within("run_20260314_b", TOKYO).day == 14
    assert date_within("sample 120260314", TOKYO) is None


def test_times_of_day():
    assert read_date("2026-02-09 3:30 PM", TOKYO).isoformat() == "2026-02-09T15:30:00+09:00"
    assert read_date("2026/02/09 00:30 -05:00", TOKYO).isoformat() == "2026-02-09T00:30:00-05:00"
