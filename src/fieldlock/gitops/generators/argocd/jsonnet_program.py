"""The program that evaluates Jsonnet, so that the limits on a tool's time and output hold for it too.

It is given a folder with `request.json`, and can import only the files that the request lists.
"""

import json
import posixpath
import sys
from pathlib import Path

import _jsonnet


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_bytes())

    def imported(parent: str, name: str) -> tuple[str, bytes]:
        path = request["imports"].get(posixpath.dirname(parent), {}).get(name)
        if path is None:
            raise RuntimeError("no such file in the repository")
        return path, (folder / "files" / path).read_bytes()

    values = []
    for file in request["files"]:
        text = (folder / "files" / file).read_bytes().decode(errors="replace")
        try:
            values.append(
                json.loads(_jsonnet.evaluate_snippet(file, text, import_callback=imported, **request["with"]))
            )
        except (RuntimeError, ValueError) as error:
            sys.exit(str(error))
    json.dump(values, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
