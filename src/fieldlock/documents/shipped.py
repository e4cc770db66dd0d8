"""Reads the YAML files that ship inside the package."""

from pathlib import Path

from fieldlock.documents.read import Document, read_documents
from fieldlock.model.values import Json


def read_shipped(file: Path) -> list[Document]:
    return read_documents(file.read_bytes(), str(file))


def read_data(file: Path) -> Json:
    """The value of a file that holds one document."""
    return read_shipped(file)[0].value
