from knowledge.models import Material, WebSnapshot
from knowledge.models.materials import WITH_FILE


def files_in_use() -> dict[tuple[int, str], str]:
    """For the whole installation: each stored file's vault and hash, with the name of a material that needs it."""
    files = Material.objects.filter(WITH_FILE).values_list("vault_id", "sha256", "name")
    snapshots = WebSnapshot.objects.values_list("vault_id", "sha256", "material__name")
    return {(vault_id, sha256): name for vault_id, sha256, name in sorted([*files, *snapshots])}
