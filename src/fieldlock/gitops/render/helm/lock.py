"""Whether a `Chart.lock` still belongs to its chart's dependencies."""

import json
import re
from typing import Final

from fieldlock.model.objects import text_at
from fieldlock.model.values import JsonObject, maps_at

_FIELDS: Final = ("name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias")


def is_stale(lock: JsonObject, dependencies: list[JsonObject]) -> bool:
    """Going by the lock's digest, which Helm takes of both lists as Go writes them in JSON."""
    import hashlib

    locked = maps_at(lock, ("dependencies",))
    addresses = {text_at(each, ("name",)): text_at(each, ("repository",)) for each in locked}

    def hashed(entry: JsonObject) -> JsonObject:
        address = text_at(entry, ("repository",))
        # Helm first looks up the address of a repository that is given by name.
        address = addresses.get(text_at(entry, ("name",)), "") if address.startswith(("@", "alias:")) else address
        fields = {**entry, "repository": address, "version": str(entry.get("version") or "")}
        fields["import-values"] = json.loads(json.dumps(entry.get("import-values"), sort_keys=True))
        return {key: fields[key] for key in _FIELDS if fields.get(key) or key == "repository"}

    text = json.dumps([[*map(hashed, dependencies)], [*map(hashed, locked)]], separators=(",", ":"), ensure_ascii=False)
    text = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return text_at(lock, ("digest",)) not in ("", f"sha256:{hashlib.sha256(text.encode()).hexdigest()}")
