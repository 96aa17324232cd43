"""Materials for other programs. These tools answer JSON, refusals included."""

import base64
import binascii
import io
import re
from typing import Any

from pydantic import Field

from knowledge import limits
from knowledge.actions import materials as actions
from knowledge.models import Material
from knowledge.models.files import open_file
from knowledge.queries import materials
from knowledge.refusals import Refusal
from mcpbridge.arguments import Arguments, Paged, Stamped
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import as_json, moment, paged_json
from mcpbridge.tools.graphium.sources import MediaType

_MEBIBYTES = limits.TOOL_FILE_BYTES // 2**20
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")


class ListMedia(Paged):
    exts: list[str] = Field([], description='Extensions, such as ["csv", "xlsx"].')
    folder: str = Field("", description="Exactly this folder.")
    type: MediaType | None = None
    limit: int = Field(100, ge=1, le=1000)


@tool(Effect.READS, answers_json=True, refuses_in_json=True)
def list_media(call: Call, args: ListMedia) -> str:
    """List stored files, newest first, as JSON: items, total and, if there are more, nextOffset."""
    files = materials.list_files(
        call.actor,
        extensions=args.exts,
        folder=args.folder,
        media_type=args.type or "",
        offset=args.offset,
        limit=args.limit,
    )
    return paged_json(files, _item)


def _item(material: Material) -> dict[str, Any]:
    return {
        "id": str(material.id),
        "name": material.name,
        "type": material.type,
        "mimeType": material.mime_type,
        "uploadedAt": moment(material.created_at),
        "size": material.size,
        **({"folder": material.folder} if material.folder else {}),
        "contentHash": f"sha256:{material.sha256}",
    }


class GetMediaFile(Arguments):
    id: str
    inline: bool = Field(False, description=f"Add bytes_base64, for files up to {_MEBIBYTES} MiB.")


@tool(Effect.READS, answers_json=True, refuses_in_json=True)
def get_media_file(call: Call, args: GetMediaFile) -> str:
    """Get a stored file's name, type and size as JSON, and on request its bytes. To see a picture, use view_source."""
    material = materials.get_material(call.actor, args.id)
    if not material.has_file:
        raise Refusal("UNSUPPORTED_FORMAT", "That is a web page or a reference, not a file. get_source_text reads it.")
    reply = {"id": str(material.id), "name": material.name, "mimeType": material.mime_type, "size": material.size}
    if args.inline and material.size > limits.TOOL_FILE_BYTES:
        reply["remark"] = f"The bytes are left out, since the file is over {_MEBIBYTES} MiB. The admin downloads it."
    elif args.inline:
        with open_file(material.vault_id, material.sha256) as stream:
            reply["bytes_base64"] = base64.b64encode(stream.read()).decode()
    return as_json(reply)


class AddMaterial(Stamped):
    bytes_base64: str = Field(alias="bytes_base64", description=f"The file's content, up to {_MEBIBYTES} MiB.")
    name: str
    mime_type: str = ""
    folder: str = ""
    path: str = Field("", description="Refused: no file is ever read from the disk.")


@tool(Effect.ADDS, answers_json=True, refuses_in_json=True)
def add_material(call: Call, args: AddMaterial) -> str:
    """Store a file from its bytes. A repeat of the same content gets the existing id. Answers JSON."""
    if args.path:
        raise Refusal("INVALID_ARGUMENT", "path is never read. Send the file's content as bytes_base64.")
    stream = io.BytesIO(_decoded(args.bytes_base64))
    added = actions.add_material(call.actor, stream, args.name, folder=args.folder, mime_type=args.mime_type)
    material, operation = added.material, added.outcome.operation
    reply = {"id": str(material.id), "sourceId": material.source_id, "duplicate": added.duplicate, "indexed": True}
    if added.restored:
        reply |= {"restored": True, "remark": "The same file was in the trash or archive, and is back."}
    return as_json(reply | {"operationId": operation and str(operation.id)})


def _decoded(text: str) -> bytes:
    if prefix := _DATA_URL.match(text):
        text = text[prefix.end() :]
    digits = "".join(text.split()).rstrip("=")
    if len(digits) * 3 // 4 > limits.TOOL_FILE_BYTES:
        raise Refusal("TOO_LARGE", f"A file sent here has at most {_MEBIBYTES} MiB. Use the admin or import_notes.")
    try:
        data = base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError) as error:
        raise Refusal("INVALID_ARGUMENT", f"bytes_base64 is not base64: {error}.") from error
    if not data:
        raise Refusal("INVALID_ARGUMENT", "bytes_base64 holds no bytes. Send the file's content.")
    return data
