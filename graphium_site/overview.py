"""What `graphium --help` prints. It loads nothing, and makes no data folder."""

COMMANDS = {
    "Start here": {
        "setup": "Bring in a folder, connect your assistant and try a question",
        "serve": "Run the admin, the API and MCP over HTTP",
        "demo": "Load a small fictional lab",
    },
    "Notes and data": {
        "import_notes": "Import a folder, or another notebook's export",
        "export_notes": "Export everything to a folder or a zip, or the notes to an .eln",
        "check_text": "Check a draft against your notes and files",
        "objects": "Define types of samples and other objects, and refresh them",
        "ingest": "Have your own model draw topics and claims from notes",
        "review": "Have your own model check sources and look for insights",
    },
    "Assistants": {
        "mcp_config": "Print a client's set-up, to add by hand",
        "mcp_serve": "Serve MCP on standard input and output; clients run this",
        "memory": "Read, tidy and rewind the assistants' memory",
        "import_memory": "Import another memory server's file",
        "install_hooks": "Have a coding agent resume its unfinished task",
        "uninstall_hooks": "Remove those hooks",
        "hook_status": "Show where hooks are installed",
        "skills": "Fetch the published skills, or hand one in",
    },
    "Teams": {
        "add_member": "Give a user a role in a vault",
        "create_token": "Make a token for /mcp and the API",
        "qcluster": "Run a job worker by itself",
    },
    "Upkeep": {
        "doctor": "Report where the data is and whether it is sound",
        "backup": "Write everything, with its history, to one archive",
        "restore": "Fill an empty installation from a backup",
        "migrate": "Set up or upgrade the database",
        "reindex": "Rebuild the search index and all else that is derived",
        "prune_history": "Drop old versions from the history",
    },
}


def overview() -> str:
    groups = (
        "\n".join([heading, *(f"  {name:<17}{line}" for name, line in commands.items())])
        for heading, commands in COMMANDS.items()
    )
    more = "`graphium COMMAND --help` gives a command's options. `graphium help` also lists Django's own commands."
    return "\n\n".join(["Usage: graphium COMMAND [OPTIONS]", *groups, more])
