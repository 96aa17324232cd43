"""Files as instruments and people save them give the table that a reader sees."""

import io
from datetime import datetime

import pytest
import xlsxwriter

from knowledge.extract.isolated import extract_file
from knowledge.extract.readers import read_file
from knowledge.refusals import Refusal
from knowledge.text.tables import reading
from knowledge.text.tables.reading import is_plainly_data, tables_in_text
from knowledge.text.tables.table import Layout, unpack


def plain(table):
    return {one.title: [one.cell(value) for value in one.values] for one in table.columns}


def read(text, **layout):
    return tables_in_text(text, Layout(**layout), is_declared=True)


def workbook_bytes(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "T (K),p (kPa)\n300,1.5\n310,-2.25\n320,\n",
        "T [K];p [kPa]\n300;1,5\n310;−2,25\n320;n/a\n",
        "sep=;\nT/K;p/kPa\n300;1,5\n310;-2,25\n320;-\n",
        "Operator:\tAnn\nMass\t0.2\n\nT\tp\nK\tkPa\n300\t1.5\n310\t-2.25\n320\t\n\nEnd of run\n",
        "Operator,Ann\nT (K),p (kPa)\n300,1.5\n\n310,-225e-2\n320,#N/A\n",
        '"T (K)","p (kPa)"\n"300","1,5"\n"310","-2,25"\n"320",""\n',
        "# a comment\n# T (K) p (kPa)\n  300  1.5\n  310 -2.25\n  320 NaN\n",
        "T,p\n300 K,1.5 kPa\n310 K,-2250 Pa\n320 K,\n",
        "T（K）,p (kPa)\n,(kPa)\n300,1.5\n310,-2.25\n320,\n",
        'He said "go\nT (K),p (kPa),\n300,1.5,\nT (K),p (kPa),\n310,-2.25,\n320,,\n',
    ],
)
def test_one_table_saved_in_many_ways(text):
    [table] = read(text)
    assert plain(table) == {"T (K)": [300, 310, 320], "p (kPa)": [1.5, -2.25, None]}


@pytest.mark.parametrize(
    ("text", "columns", "remark"),
    [
        ("id,n\nA,pending\nB,2\nC,3\nD,4\n", {"id": [*"ABCD"], "n": [None, 2, 3, 4]}, '"pending" in row 2'),
        ("id,m\nA,1\nB,2\nTotal,3\n", {"id": [*"AB"], "m": [1, 2]}, "left out: 4"),
        ('id,n\nA,"1,234"\nB,"2,500"\n', {"id": [*"AB"], "n": [1234, 2500]}, "two ways"),
        ("id;n;x\nA;1,234;0,5\nB;2,500;1\n", {"id": [*"AB"], "n": [1.234, 2.5], "x": [0.5, 1]}, ""),
        ("id;n\nA;1.234,5\nB;2.500\n", {"id": [*"AB"], "n": [1234.5, 2500]}, ""),
        ("day,n\n01/02/2026,1\n03/02/2026,2\n", {"day": ["01/02/2026", "03/02/2026"], "n": [1, 2]}, "day or the month"),
        ("day,n\n01/02/2026,1\n01/13/2026,2\n", {"day": ["2026-01-02", "2026-01-13"], "n": [1, 2]}, ""),
        ("t,n\n2026-01-02T03:00+02:00,1\n", {"t": ["2026-01-02 01:00:00Z"], "n": [1]}, ""),
        ("id,n\n007,1\n012,2\n", {"id": ["007", "012"], "n": [1, 2]}, ""),
        ("1,2.5\n2,3.5\n3,4.5\n", {"column A": [1, 2, 3], "column B": [2.5, 3.5, 4.5]}, "No row of column names"),
        (
            "id,2019,2020\nA,1.5,2\nB,2.5,3\n",
            {"id": [*"AB"], "2019": [1.5, 2.5], "2020": [2, 3]},
            "taken for the column",
        ),
        ("name,place\nAnn,Kiel\nBo,Oslo\n", {"name": ["Ann", "Bo"], "place": ["Kiel", "Oslo"]}, ""),
        ("mass\n0,5\n1,25\n2,5\n", {"mass": [0.5, 1.25, 2.5]}, ""),
        ("id,a,b\nA,1,1\nB,2,2\n\nC,3,<LOD\n", {"id": [*"ABC"], "a": [1, 2, 3], "b": [1, 2, None]}, "<LOD"),
        ("id,a,b\nA,1,1\nB,2,2\n\nC,n/a,lost\n", {"id": [*"AB"], "a": [1, 2], "b": [1, 2]}, "belong to it: 5"),
        ("x,y\n1,2\n" + "\n" * 45 + "3,4\n", {"x": [1, 3], "y": [2, 4]}, ""),
        ("id,m\nA,1\nB,3\nMean,2\nStd,1\n", {"id": [*"AB"], "m": [1, 3]}, "left out: 4, 5"),
        ("id,m\nA,1\nB,3\n,4\n", {"id": [*"AB"], "m": [1, 3]}, "left out: 4"),
        ("t,a,b\n1,2,3\nFault,ERR,ERR\n2,4,5\n", {"t": [1, 2], "a": [2, 4], "b": [3, 5]}, "left out: 3"),
        ("ID,m\n1.1,1\n1.10,2\n", {"ID": ["1.1", "1.10"], "m": [1, 2]}, ""),
        ("d,n\n26/03/01,1\n26/03/02,2\n", {"d": ["2026-03-01", "2026-03-02"], "n": [1, 2]}, ""),
        ("id;n\nA;1.200\nB;950\n", {"id": [*"AB"], "n": [1200, 950]}, "two ways"),
        ("p,V\nADS\n1,2\n2,3\nDES\n1,4\n", {"p": [1, 2, 1], "V": [2, 3, 4], "section": ["ADS", "ADS", "DES"]}, ""),
    ],
)
def test_what_is_unclear_is_said(text, columns, remark):
    [table] = read(text)
    assert plain(table) == columns
    assert remark in " ".join(table.remarks) if remark else not table.remarks


def test_blocks_plates_and_sheets(tmp_path):
    plate = [["", 1, 2, 3], ["A", 0.1, 0.2, 1.234], ["B", "", "", ""]]
    log = [["Run 7"], [], ["", "When", "T (°C)"], ["", datetime(2026, 3, 1), 20], ["", datetime(2026, 3, 2), "21,5"]]  # noqa: DTZ001
    (file := tmp_path / "a").write_bytes(workbook_bytes(Plate=[*plate, [], ["x", "y"], [1, 2], [3, 4]], Log=log))
    extracted = extract_file(file, "a.xlsx")
    first, second, third = unpack(extracted.tables)
    assert (plain(first)["3"], plain(second)) == ([1.234, None], {"x": [1, 3], "y": [2, 4]})
    assert (third.place, third.cells, third.caption, list(third.rows)) == (
        "table 3, sheet Log",
        "B3:C5",
        "Run 7",
        [4, 5],
    )
    assert plain(third) == {"When": ["2026-03-01", "2026-03-02"], "T (°C)": [20, 21.5]}
    assert "Run 7" in extracted.pages[0].text


def test_a_merged_name_holds_for_its_rows_and_a_share_under_a_percent_head_is_remarked(tmp_path):
    with xlsxwriter.Workbook(file := tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 1, ["Yield (%)", 0.1, 0.2, 0.3])
        sheet.write_column(0, 0, ["Group", "", "", "drug"])
        sheet.merge_range("A2:A3", "ctrl")
    [table] = unpack(read_file(file, "a.xlsx", "", 0).tables)
    assert (plain(table)["Group"], "holds 0.12" in table.remarks[0]) == (["ctrl", "ctrl", "drug"], True)


def test_a_persons_layout_goes_first():
    text = "junk;x\na;b;c\n01/02/2026;1,234;5\n03/02/2026;2,500;6\n"
    [table] = read(text, ranges=["a2:B"], decimal_mark=".", date_order="month", units={"b": "mg"})
    assert plain(table) == {"a": ["2026-01-02", "2026-03-02"], "b (mg)": [1234, 2500]}


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MOST_CELLS", 10)
    with pytest.raises(Refusal, match="TOO_LARGE"):
        read("a,b\n" + "1,2\n" * 6)


def test_a_note_with_a_table_is_not_plainly_data():
    table = "t\tT\n" + "".join(f"{at}\t{20.5 + at}\n" for at in range(12))
    assert is_plainly_data(f"Logger 7\n\n{table}")
    assert not is_plainly_data(f"We left the furnace on over the night to see it drift.\n\n{table}")
    assert not is_plainly_data("1. 5 g NaCl\n2. 10 mL water\n3. 20 min\n")


# Rows and columns of each file's main table, counted with pandas from a head row that a model picked by eye.
COUNTED = {
    "3p-isotherm.xlsx": (50, 6), "aquatroll-600.csv": (124, 12), "belsorp-shift-jis.csv": (85, 7),
    "belsorp.csv": (297, 7), "biologic-cv.mpt": (223, 16), "dvs-water.xlsx": (9, 35), "flexim-f601.txt": (10, 10),
    "genesys30.tsv": (156, 3), "kaleido-plate.csv": (8, 13), "mabtech.xlsx": (96, 28), "made-up-title.ods": (6, 2),
    "methylflash.xlsx": (96, 4), "micromeritics.xls": (66, 3), "nanodrop-rna.txt": (3, 11), "nivus-pcm4.txt": (276, 31),
    "ori-mlog.csv": (2010, 8), "ori-sampler.csv": (33, 9), "tecan-elisa.xlsx": (384, 3), "vi-cell-utf16.csv": (10, 33),
    "vi-cell-xr.xls": (34, 27),
}  # fmt: skip


@pytest.mark.parametrize("name", COUNTED)
def test_real_instrument_files(shared_data, name):
    tables = unpack(read_file(shared_data / "tables" / name, name, "", 0).tables)
    assert COUNTED[name] in [(len(one.rows), sum(column.name != "section" for column in one.columns)) for one in tables]
