"""Random arguments for the vault toolset."""

from knowledge.models import Operation, Page
from tests.tools import generators

FOLDERS = ["Inbox", "Projects/α", "Daily", "実験"]


class Generators(generators.Generators):
    feeders = ("write_note", "write_note", "append_to_note", "rename_note", "delete_note", "create_folder")

    def furnish(self):
        self.lab.note("Filed", "See [[Draft]] and [the log](../Inbox/Log.md).", folder="Inbox")
        self.lab("write_note", path="Inbox/Draft.md", content="quartz [[Run]] [[Log]] [[Nowhere]]")
        self.lab("write_note", path="Inbox/Log.md", content="alumina [[Draft]]")
        self.persons = Page.objects.filter(title="Filed")

    def persons_writing(self):
        return list(self.persons.values())

    def _path(self, state="live"):
        notes = list(Page.objects.filter(kind="note", state=state).order_by("created_at"))
        own = [note for note in notes if not note.belongs_to_person]
        return self.rng.choice(own if own and self.rng.random() < 0.6 else notes or [Page(path="Run.md")]).path

    def _any_path(self):
        return f"{self.rng.choice(FOLDERS)}/{self.rng.choice(['Run', 'Log', 'Draft', 'Typed', '焼結'])}.md"

    def write_note(self):
        path = self._path() if self.rng.random() < 0.4 else self._any_path()
        return {"path": path, "content": f"## Steps\n1. {self._text()}\n\n[[{self._path()[:-3]}]]"}

    def append_to_note(self):
        return {"path": self._path(), "content": f"- [ ] {self._text()}"}

    def rename_note(self):
        return {"old_path": self._path(), "new_path": self._any_path()}

    def read_note(self):
        return {"path": self._path()}

    delete_note = get_note_info = get_backlinks = get_outgoing_links = read_note

    def restore_note(self):
        return {"path": self._path("trashed")}

    def create_folder(self):
        return {"path": f"{self.rng.choice(FOLDERS)}/{self.rng.randint(1, 9)}"}

    def delete_folder(self):
        return {"path": self.rng.choice(FOLDERS)}

    def create_daily_note(self):
        return {"content": self._text()}

    def undo_operation(self):
        operations = list(Operation.objects.order_by("number"))
        aim = self.rng.choice(operations[-5:] if self.rng.random() < 0.5 else operations)
        return {"operationId": str(aim.id), "confirm": self.rng.random() < 0.7}

    def search_notes(self):
        return {"query": "quartz", "literal": self.rng.random() < 0.5}

    def switch_vault(self):
        return {"name_or_id": "default"}

    def set_vault_path(self):
        return {"path": str(self.lab.folder)}

    def list_notes(self):
        return {}

    list_vaults = get_active_vault = get_vault_stats = list_all_files = get_tags = list_notes
    find_broken_links = get_recent_daily_notes = list_notes
