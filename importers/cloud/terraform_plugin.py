"""A client for the four calls of Terraform's plugin protocol, version 5, that probing a provider takes."""

import json
import os
import socket
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import grpc
import msgpack

# Every provider checks for this public constant, to tell a client from a person at a shell.
_HANDSHAKE = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
}
_NESTING = {1: "single", 2: "list", 3: "set", 4: "map", 5: "single"}
_ERROR = 1

Path = tuple[str, ...]


@dataclass
class Attribute:
    type: Any
    required: bool
    optional: bool
    computed: bool


@dataclass
class Block:
    attributes: dict[str, Attribute]
    blocks: dict[str, "Block"]
    nesting: str = "single"
    required: bool = False


class Planned(NamedTuple):
    state: Any
    """Unknown values are None."""
    replaces: set[Path]
    errors: list[str]


class Provider:
    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel

    def schemas(self, wanted: set[str]) -> tuple[Block, dict[str, Block]]:
        """The provider's own settings, and the wanted resources."""
        answer = self._call("GetSchema")
        entries = ((entry[1][0].decode(), entry[2][0]) for entry in map(_decode, answer[2]))
        resources = {name: _block(_decode(schema)[2][0]) for name, schema in entries if name in wanted}
        return _block(_decode(answer[1][0])[2][0]), resources

    def configure(self, settings: Any) -> None:
        if errors := _errors(self._call("Configure", b"1.9.0", _dynamic(settings))[1]):
            raise SystemExit(f"the provider refuses its settings: {errors}")

    def validate(self, resource: str, config: Any) -> list[tuple[Path, str]]:
        return _errors(self._call("ValidateResourceTypeConfig", resource.encode(), _dynamic(config))[1])

    def plan(self, resource: str, prior: Any, proposed: Any, config: Any) -> Planned:
        try:
            answer = self._call("PlanResourceChange", resource.encode(), *map(_dynamic, (prior, proposed, config)))
        except grpc.RpcError as error:
            if error.code() is not grpc.StatusCode.DEADLINE_EXCEEDED:
                raise
            return Planned(None, set(), ["no answer"])
        packed = [value for message in answer[1] for value in _decode(message)[1]]
        state = msgpack.unpackb(packed[0], ext_hook=lambda *_: None, unicode_errors="replace") if packed else None
        return Planned(state, set(map(_path, answer[2])), [text for _, text in _errors(answer[4])])

    def _call(self, method: str, *fields: bytes) -> dict[int, list[Any]]:
        call = self._channel.unary_unary(f"/tfplugin5.Provider/{method}")
        return _decode(call(_encode(*fields), timeout=300 if method in ("GetSchema", "Configure") else 5))


@contextmanager
def running(program: str, environment: dict[str, str]) -> Iterator[Provider]:
    """Starts the provider with this environment alone. Some plans call the cloud, so there must be no network."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("run this in an empty network namespace: unshare -n ...")
    env = {**_HANDSHAKE, **environment, "HOME": os.devnull, "TF_LOG_SDK": "off", "TF_LOG_PROVIDER": "off"}
    with subprocess.Popen([program], env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            address = process.stdout.readline().split("|")[3]
            with grpc.insecure_channel(f"unix:{address}", [("grpc.max_receive_message_length", -1)]) as channel:
                yield Provider(channel)
        finally:
            process.kill()


def _block(message: bytes) -> Block:
    fields = _decode(message)
    attributes = {
        each[1][0].decode(): Attribute(json.loads(each[2][0]), bool(each[4]), bool(each[5]), bool(each[6]))
        for each in map(_decode, fields[2])
    }
    blocks = {}
    for each in map(_decode, fields[3]):
        block = blocks[each[1][0].decode()] = _block(each[2][0])
        block.nesting, block.required = _NESTING[each[3][0]], bool(each[4])
    return Block(attributes, blocks)


def _errors(diagnostics: list[bytes]) -> list[tuple[Path, str]]:
    errors = (each for each in map(_decode, diagnostics) if each[1] == [_ERROR])
    return [(_path(b"".join(each[4])), b" ".join(each[2] + each[3]).decode()) for each in errors]


def _path(message: bytes) -> Path:
    """The names in an attribute path, without its indexes and keys."""
    return tuple(name.decode() for step in _decode(message)[1] for name in _decode(step)[1])


def _dynamic(value: Any) -> bytes:
    return _encode(msgpack.packb(value))


def _encode(*fields: bytes) -> bytes:
    """A protobuf message whose fields 1, 2 and so on are these."""
    message = bytearray()
    for number, value in enumerate(fields, 1):
        message.append(number << 3 | 2)
        size = len(value)
        while size > 127:
            message.append(size & 127 | 128)
            size >>= 7
        message += bytes([size]) + value
    return bytes(message)


def _decode(message: bytes) -> dict[int, list[Any]]:
    """A protobuf message's values by field number. These calls use only integers and bytes."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        value, at = _varint(message, at)
        if tag & 7 == 2:
            fields[tag >> 3].append(message[at : at + value])
            at += value
        else:
            fields[tag >> 3].append(value)
    return fields


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while message[at] & 128:
        value, shift, at = value | (message[at] & 127) << shift, shift + 7, at + 1
    return value | message[at] << shift, at + 1
