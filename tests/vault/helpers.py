from knowledge.actions.proposals import accept_proposal
from knowledge.actions.vaults import set_switches
from knowledge.models import Page, Proposal
from mcpbridge.replies import MATERIAL_NOTICE


def listed(reply):
    """The lines of a list, without its head and its footer."""
    return [line for line in reply.partition(MATERIAL_NOTICE)[2].splitlines()[1:] if not line.startswith("Showing ")]


def texts():
    return dict(Page.objects.filter(kind="note", state="live").values_list("path", "body"))


def pending():
    return list(Proposal.objects.filter(state="pending").order_by("created_at"))


def accept_all(lab):
    for proposal in pending():
        accept_proposal(lab.person, proposal.id)


def let_assistants_edit(lab):
    set_switches(lab.person, {"assistants_edit_directly": True})


def files_in(folder):
    found = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    return {path: file.read_bytes() for path, file in found.items() if "/." not in f"/{path}"}
