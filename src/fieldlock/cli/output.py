"""Writing a file that the user named."""

from pathlib import Path

from fieldlock.model.errors import InputError, Location


def write_file(path: str, text: str, *, mode: str = "w", make_folder: bool = False) -> None:
    try:
        if make_folder:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot be written: {(error.strerror or 'unknown error').lower()}", Location(path)) from None
