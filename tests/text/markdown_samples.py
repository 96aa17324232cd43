"""Random Markdown, rich in what lets one line change how another is read."""

from itertools import product

_WORDS = [
    *("Mix", "the powder", "Heat at", "then stir.", "焼成する。", "\U0001f9ea", "for", "Yield:", "two hours"),
    *("873 K", "2 h", "5 g", "1,200 rpm", "0,5 ml", "1.250 g", "20-30 °C", "7"),
    *("[material:: Cu]", "[tool:: [[Furnace]]]", "[temperature:: 900 K]", "[output:: ingot]", "time:: 3 h"),
    *(
        "[[Run 1]]",
        "[[Run 2|second]]",
        "![[plot.png]]",
        "[[Run 1#Yield]]",
        "[paper](Paper.md)",
        "[[source:abc|at 5 K]]",
    ),
    *("#alloy", "#Alloy/hard", "https://example.org/a", "**bold**", "`code`", "$x^2$", "~~gone 4 g~~", "a\\|b"),
]
_FAR_REACHING = ["~~", "%%", "<!--", "-->", "<del>", "</del>", "`", "[[source:abc|", "]]", "[ref]", "[^1]", "$$", "|"]
_OPENINGS = [
    "",
    "",
    "",
    "- ",
    "- ",
    "1. ",
    "2. ",
    "- [ ] ",
    "- [x] ",
    "- [-] ",
    "  - ",
    "   ",
    "    ",
    "> ",
    "# ",
    "### ",
]
_WHOLE_LINES = [
    *("## Procedure", "## Step 2: Anneal", "## Results", "# Log", "## ~~Steps~~", "---", "===", "^first", "^second"),
    *("|---|---|", "| Material | Time (h) |\n|---|---|", "| Name | Value |\n|---|---|", "```\nx = 5 g\n```"),
]
_RARE_LINES = ["```", "$$", "<div>", "[ref]: Other.md", "[^1]: A note of 3 g.", "\r", "date: 2024-03-01", "\t"]
HEADERS = [
    f"{before}{header}\n{'|---' * (header.count('|') - 1)}|\n"
    for before, header in product(
        ("", "## Step 1: Melt\n\n", "## Procedure\n\n1. Weigh.\n\n"),
        ("| Material | Temperature (K) | Remark |", "| Name | Value |", "| Run | Time (h) | Tool |"),
    )
]
FRONTS = ["", "# Title\n\n", "---\ntags: [alloy]\nsource: '[[Run 1]]'\nsee: '[[Run 2]]'\n---\n", "---\ntitle: Open\n"]


def phrase(rng, most=4):
    return " ".join(rng.choice(_FAR_REACHING if rng.random() < 0.02 else _WORDS) for _ in range(rng.randint(1, most)))


def row(rng):
    cells = " | ".join(rng.choice((phrase(rng, 1), str(rng.randint(1, 9)))) for _ in range(rng.choice((1, 2, 3, 3, 4))))
    return f"| {cells} |" if rng.random() < 0.9 else cells


def line(rng):
    kind = rng.random()
    if kind < 0.2:
        return ""
    if kind < 0.35:
        return row(rng)
    if kind < 0.5:
        return rng.choice(_RARE_LINES if kind < 0.365 else _WHOLE_LINES)
    return rng.choice(_OPENINGS) + phrase(rng) + rng.choice([""] * 20 + [" ^first", " ^third", "  "])


def lines(rng, most, make=line):
    return "".join(f"{make(rng)}\n" for _ in range(rng.randint(1, most)))
