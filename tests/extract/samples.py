"""Sample files made in code, and a web server on the loopback interface."""

import random
import ssl
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pypdfium2
from PIL import Image
from pypdf import PdfWriter

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIP_TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

# /Latin is Helvetica. /Across and /Down are a Japanese font that is not embedded and has no Unicode map.
_JAPANESE_FONT = (
    b"<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /%s /DescendantFonts [<< /Type /Font "
    b"/Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) "
    b"/Supplement 2 >> /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 "
    b"/FontBBox [0 -140 1000 860] /ItalicAngle 0 /Ascent 860 /Descent -140 /CapHeight 700 /StemV 70 >> >>] >>"
)
# /Lying draws the Symbol font's signs, and calls its minus "2", its mu "m" and its plus-minus "6".
_LYING_FONT = b"/Lying << /Type /Font /Subtype /Type1 /BaseFont /Symbol /ToUnicode 3 0 R >> "
_LIES = b"1 begincodespacerange <00> <FF> endcodespacerange 3 beginbfchar <2D> <0032> <6D> <006D> <B1> <0036> endbfchar"
_FONTS = (
    _LYING_FONT
    + b"/Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> "
    + b" ".join(
        b"/%s %s" % (name, _JAPANESE_FONT % encoding)
        for name, encoding in (
            (b"Across", b"UniJIS-UCS2-H"),
            (b"Down", b"UniJIS-UCS2-V"),
            (b"GlyphNumbers", b"Identity-H"),
        )
    )
)


def pdf_bytes(
    pages: list[str],
    *,
    first_label: int | None = None,
    password: str | None = None,
    owner_password: str | None = None,
    title: str | None = None,
) -> bytes:
    """A PDF with one page for each text, which may be Western or Japanese. Lines end only at newlines."""
    writer = PdfWriter(clone_from=BytesIO(drawn_pdf_bytes([text_drawing(page) for page in pages])))
    if first_label is not None:
        writer.set_page_label(0, len(pages) - 1, style="/D", start=first_label)
    if title is not None:
        writer.add_metadata({"/Title": title})
    if password is not None or owner_password is not None:
        writer.encrypt(password or "", owner_password, algorithm="RC4-128")
    output = BytesIO()
    writer.write(output)
    return output.getvalue()


def image_only_pdf_bytes(text: str = "") -> bytes:
    """A scan of `text`. Without one it is a picture in which OCR finds nothing, so the outcome is IMAGE_ONLY."""
    return drawn_pdf_bytes([scan_drawing(text)])


def text_drawing(text: str, *, left: float = 72, top: float = 720, size: float = 12) -> bytes:
    """The page operators that print a text."""
    operators = []
    for row, line in enumerate(text.splitlines()):
        try:
            font, codes = "Latin", line.encode("cp1252")
        except UnicodeEncodeError:
            font, codes = "Across", line.encode("utf-16-be")
        operators.append(f"BT /{font} {size} Tf {left} {top - row * size * 1.4:.1f} Td <{codes.hex()}> Tj ET\n")
    return "".join(operators).encode()


def scan_drawing(text: str) -> bytes:
    """The page operators that show a text as one grey picture."""
    width, height, pixels = scan_pixels(text)
    picture = zlib.compress(pixels).hex().encode()
    return b"q 612 0 0 792 0 0 cm BI /W %d /H %d /CS /G /BPC 8 /F [/AHx /Fl] ID %s> EI Q\n" % (width, height, picture)


def scan_pixels(text: str) -> tuple[int, int, bytes]:
    """The width, height and grey levels of a printed page."""
    with pypdfium2.PdfDocument(drawn_pdf_bytes([text_drawing(text, size=20)])) as document:
        bitmap = document[0].render(grayscale=True)
        return bitmap.width, bitmap.height, bytes(bitmap.buffer)


def drawn_pdf_bytes(drawings: list[bytes], *, deflated: bool = False) -> bytes:
    """A PDF from each page's operators, which are `deflated` if the caller has compressed them already."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * index) for index in range(len(drawings)))
    objects = [b"<< /Type /Catalog /Pages 2 0 R >>", b"<< /Type /Pages /Kids [%s] /Count %d >>" % (kids, len(drawings))]
    objects.append(b"<< /Length %d >>\nstream\n%s\nendstream" % (len(_LIES), _LIES))
    for drawing in drawings:
        stream = drawing if deflated else zlib.compress(drawing)
        objects += [
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents %d 0 R /Resources << /Font << %s >> >> >>"
            % (len(objects) + 2, _FONTS),
            b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(stream), stream),
        ]
    file = bytearray(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(file))
    return bytes(file + table + trailer)


def placed(text, x, y, size=10, font="Latin"):
    """The page operators that print one piece of text."""
    return f"BT /{font} {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n".encode()


def table_drawing(rows, top=600, columns=(72, 200, 300, 400)):
    return b"".join(
        placed(cell, x, top - 16 * number)
        for number, row in enumerate(rows)
        for cell, x in zip(row, columns, strict=False)
        if cell
    )


def paper_bytes(title="Hot pressing of copper gallium telluride", doi="10.1000/hp.2021.7"):
    """Two pages: the head of a paper with a table, then a figure with a red square."""
    head = placed(f"Journal of Tellurides 2021, 7, 1-2; doi:{doi}" if doi else "Preprint, 2021", 72, 760, 8)
    first = head + placed(title, 72, 720, 18) + placed("Ana Silva, Kenji Mori and Ola Berg", 72, 696, 12)
    first += placed("Abstract: Pellets were pressed at three temperatures and their density was measured.", 72, 670)
    first += placed("Table 1. Density of the pellets.", 72, 620)
    first += table_drawing([("Pellet", "Pressing (K)", "Density (%)"), ("P1", "723", "91.2"), ("P2", "823", "98.4")])
    second = head + text_drawing(
        "The grains of every pellet were seen under the microscope and they\nwere counted by hand.", top=700, size=10
    )
    second += b"1 0 0 rg 100 400 200 200 re f 0 g " + placed("Figure 1. Grains of pellet P2.", 100, 380)
    return drawn_pdf_bytes([first, second])


def png_bytes(size=(40, 30), noise=False):
    picture = (
        Image.frombytes("RGB", size, random.Random(0).randbytes(3 * size[0] * size[1]))
        if noise
        else Image.new("RGB", size, "red")
    )
    picture.save(output := BytesIO(), "PNG", compress_level=1)
    return output.getvalue()


def docx_bytes(paragraphs: list[str], *, title: str = "") -> bytes:
    document = docx.Document()
    document.core_properties.title = title
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    output = BytesIO()
    document.save(output)
    return output.getvalue()


def word_run(text: str, properties: str = "") -> str:
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def word_paragraph(text: str) -> str:
    return f"<w:p>{word_run(text)}</w:p>"


def word_package_bytes(
    body: str, *, parts: dict[str, str] | None = None, main: str = "word/document.xml", strict: bool = False
) -> bytes:
    """A Word file from the XML inside its body and inside other `parts`, which are keyed by kind ("footnotes")."""
    namespace = "http://purl.oclc.org/ooxml/wordprocessingml/main" if strict else WORD_NAMESPACE
    types = "http://purl.oclc.org/ooxml/officeDocument/relationships" if strict else RELATIONSHIP_TYPES
    declarations = (
        f'xmlns:w="{namespace}" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
        'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    )

    def relationships(targets: dict[str, str]) -> str:
        rows = (f'<Relationship Id="{kind}" Type="{types}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        opening = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        return f"{opening}{''.join(rows)}</Relationships>"

    folder, _, name = main.rpartition("/")
    parts = parts or {}
    return zip_bytes(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
            "_rels/.rels": relationships({"officeDocument": main}),
            main: f"<w:document {declarations}><w:body>{body}</w:body></w:document>",
            f"{folder}/_rels/{name}.rels": relationships({kind: f"{kind}.xml" for kind in parts}),
            **{f"{folder}/{kind}.xml": f"<w:{kind} {declarations}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def zip_bytes(entries: dict[str, str]) -> bytes:
    output = BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return output.getvalue()


@dataclass
class WebPage:
    body: bytes | str = b""
    content_type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class WebServer:
    port: int
    host: str = "127.0.0.1"
    pages: dict[str, WebPage | bytes | str | Callable[[BaseHTTPRequestHandler], None]] = field(default_factory=dict)
    """By path. A text is served as HTML, a function writes its own answer, and any other path is a 404."""
    requests: list[tuple[str, str]] = field(default_factory=list)
    """The Host header and path of each request so far."""

    def url(self, path: str = "/") -> str:
        return f"http://{self.host}:{self.port}{path}"


@contextmanager
def web_server(tls: ssl.SSLContext | None = None) -> Iterator[WebServer]:
    """Fetching from it needs its `host` among the allowed hosts."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            site.requests.append((self.headers["Host"], self.path))
            page = site.pages.get(self.path, WebPage(status=404))
            # Clients hang up on purpose in the tests of limits.
            with suppress(OSError):
                if callable(page):
                    page(self)
                else:
                    _send(self, page if isinstance(page, WebPage) else WebPage(page))

        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        site = WebServer(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


def _send(handler: BaseHTTPRequestHandler, page: WebPage) -> None:
    body = page.body.encode() if isinstance(page.body, str) else page.body
    handler.send_response(page.status)
    for name, value in {"Content-Type": page.content_type, "Content-Length": str(len(body)), **page.headers}.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(body)
