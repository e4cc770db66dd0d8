"""Reads the bodies of requests within a fixed amount of memory. One for which there is no room yet is left unread."""

import asyncio
import mmap
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from typing import Any, TypeAlias

from fieldlock.webhook.limits import LARGE, MEDIUM, SMALL_BODY_BYTES, OverLimit, SizeClass, size_class_of
from fieldlock.webhook.review import MAX_BODY_BYTES

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Buffer: TypeAlias = bytes | memoryview

# The API server has the whole body at hand. A slower sender must not keep the room that others wait for.
_ARRIVAL_SECONDS = 2
# Each has the buffers of its connection filled.
_MOST_WAITING_FOR_ROOM = 48


class ClientGone(Exception):
    """The connection was closed before the body had arrived."""


class Room:
    """The memory for the bodies of one size class."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._waiting = 0
        self._freed = asyncio.Event()

    async def take(self, size: int) -> None:
        if size > self._free and self._waiting >= _MOST_WAITING_FOR_ROOM:
            raise OverLimit("load")
        self._waiting += 1
        try:
            while size > self._free:
                self._freed.clear()
                await self._freed.wait()
        finally:
            self._waiting -= 1
        self._free -= size

    def give_back(self, size: int) -> None:
        self._free += size
        self._freed.set()


def empty_rooms() -> dict[SizeClass, Room]:
    return {size_class: Room(size_class.all_bodies) for size_class in (MEDIUM, LARGE)}


class Body:
    """One request's body. Call `release` when done with it."""

    def __init__(self, receive: Receive) -> None:
        self.data: Buffer = b""
        """All of it, or its start while the rest is unread."""
        self.is_complete = False
        self._receive = receive
        self._taken: tuple[Room, int] | None = None

    async def read_start(self) -> None:
        """All of a small body. Raises ClientGone."""
        start = bytearray()
        while not self.is_complete and len(start) <= SMALL_BODY_BYTES:
            start += await self._next_chunk()
        self.data = bytes(start)

    async def read_rest(self, scope: Message, rooms: dict[SizeClass, Room]) -> None:
        """Waits for room first. Raises ClientGone, OverLimit or TimeoutError."""
        declared = dict(scope.get("headers", ())).get(b"content-length")
        size = len(self.data) if self.is_complete else int(declared or MAX_BODY_BYTES)
        if size > MAX_BODY_BYTES:
            raise OverLimit("size")
        room = rooms[size_class_of(size)]
        await room.take(size)
        self._taken = room, size
        # A mapping goes back to the system when it is freed. On the heap, bodies leave holes that add up to far more.
        whole = mmap.mmap(-1, size)
        try:
            whole.write(self.data)
            async with asyncio.timeout(_ARRIVAL_SECONDS):
                while not self.is_complete:
                    whole.write(await self._next_chunk())
        except ValueError:
            raise OverLimit("size") from None
        self.data = memoryview(whole)[: whole.tell()]

    async def skip_rest(self, turns: asyncio.Semaphore) -> None:
        """Reads and drops what a client is still sending, until that ends or the client goes."""
        with suppress(ClientGone):
            while not self.is_complete:
                # If each pass of the event loop read from every refused body, all other reviews would wait for that.
                async with turns:
                    await asyncio.sleep(0)
                await self._next_chunk()

    def release(self) -> None:
        if isinstance(self.data, memoryview):
            self.data.release()  # An exception's traceback may still refer to it.
        self.data = b""
        if self._taken:
            (room, size), self._taken = self._taken, None
            room.give_back(size)

    async def _next_chunk(self) -> bytes:
        message = await self._receive()
        if message["type"] != "http.request":
            raise ClientGone
        self.is_complete = not message.get("more_body")
        chunk: bytes = message.get("body", b"")
        return chunk
