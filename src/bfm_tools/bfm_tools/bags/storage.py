"""Streams the messages of one storage file, MCAP or sqlite3, for as far as it is whole.

A crash leaves an MCAP with no index, which rosbags refuses, so this reads from the front.
"""

import io
import shutil
import sqlite3
import struct
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import lz4.frame

from bfm_core.errors import InputError
from bfm_tools.bags.types import migration

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD = 2**28  # bytes of a chunk or a message, unpacked
MAX_UNPACKED_DATABASE = 2**35  # bytes
_MCAP, _SQLITE, _ZSTD = b"\x89MCAP0\r\n", b"SQLite f", b"\x28\xb5\x2f\xfd"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 3, 4, 5, 6, 15
_RECORD, _CHANNEL_HEAD = struct.Struct("<BQ"), struct.Struct("<HHI")
_MESSAGE_HEAD, _CHUNK_HEAD = struct.Struct("<H4xQ8x"), struct.Struct("<16xQ4xI")
_DAMAGE = (EOFError, ValueError, RuntimeError, struct.error, sqlite3.Error, zstd.ZstdError)

Wanted = Callable[[str], bool]
Stored = tuple[str, int, bytes]  # the topic, when it was recorded in ns, and the message
_Schema = tuple[str, str]  # a type's name, and its definition as a .msg
_Raw = tuple[tuple[str, _Schema], int, bytes]


class CutShortError(Exception):
    """The file ends early or is damaged, after the messages that it has given."""


def stored_messages(file: Path, wanted: Wanted) -> Iterator[Stored]:
    """In the order in which they were written, and in today's layout of their types.

    rosbag2 may have packed the file, or each message.
    """
    try:
        for (topic, schema), time, message in _messages(file, wanted):
            plain = _unpacked("zstd", message) if message[:4] == _ZSTD else message
            yield topic, time, migration(*schema)(plain)
    except InputError:
        raise
    except _DAMAGE as error:
        raise CutShortError from error
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None


def _messages(file: Path, wanted: Wanted) -> Iterator[_Raw]:
    with file.open("rb") as raw:
        packed = raw.peek(4)[:4] == _ZSTD
        stream = zstd.open(raw) if packed else raw
        magic = stream.read(len(_MCAP))
        if magic == _MCAP:
            yield from _from_mcap(stream, wanted)
        elif magic == _SQLITE:
            yield from _from_database(file, stream if packed else None, wanted)
        elif _MCAP.startswith(magic):
            raise EOFError
        else:
            raise InputError(f"{file} is neither MCAP nor sqlite3: name a rosbag2 folder")


def _from_mcap(stream: io.BufferedIOBase, wanted: Wanted) -> Iterator[_Raw]:
    schemas: dict[int, _Schema] = {}
    topics: dict[int, tuple[str, _Schema]] = {}
    while True:
        kind, size = _RECORD.unpack(head := stream.read(_RECORD.size))
        if kind == _DATA_END:
            return
        if not kind or size > MAX_RECORD or len(content := stream.read(size)) < size:
            raise EOFError
        records = _chunk(content) if kind == _CHUNK else head + content
        yield from _records(records, schemas, topics, wanted)


def _chunk(content: bytes) -> bytes:
    size, name_length = _CHUNK_HEAD.unpack_from(content)
    compression = content[_CHUNK_HEAD.size :][:name_length].decode()
    records = content[_CHUNK_HEAD.size + name_length + 8 :]
    records = _unpacked(compression, records) if compression else records
    if len(records) != size:
        raise EOFError
    return records


def _unpacked(compression: str, packed: bytes) -> bytes:
    kinds = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}
    if compression not in kinds:
        raise ValueError(compression)
    # Asked for at once, lz4 would allocate the whole limit.
    unpacker, whole = kinds[compression](), io.BytesIO()
    while not unpacker.eof:
        if not whole.write(unpacker.decompress(packed, 2**22)) and not unpacker.eof:
            raise EOFError
        if whole.tell() > MAX_RECORD:
            raise ValueError("too large")
        packed = b""
    return whole.getvalue()


def _records(records: bytes, schemas: dict, topics: dict, wanted: Wanted) -> Iterator[_Raw]:
    """`schemas` gains those that are met, and `topics` the channels that are wanted."""
    end = 0
    while end < len(records):
        kind, size = _RECORD.unpack_from(records, end)
        start = end + _RECORD.size
        end = start + size
        if not kind:
            raise EOFError
        if kind == _MESSAGE:
            channel, time = _MESSAGE_HEAD.unpack_from(records, start)
            if channel in topics:
                yield topics[channel], time, records[start + _MESSAGE_HEAD.size : end]
        elif kind == _CHANNEL:
            channel, schema, length = _CHANNEL_HEAD.unpack_from(records, start)
            start += _CHANNEL_HEAD.size
            if wanted(topic := records[start : start + length].decode()):
                topics[channel] = topic, schemas.get(schema, ("", ""))
        elif kind == _SCHEMA:
            schema, *_ = struct.unpack_from("<H", records, start)
            name, encoding, definition = _texts(records[start + 2 : end], 3)
            schemas[schema] = name, definition * (encoding == "ros2msg")


def _texts(content: bytes, count: int) -> Iterator[str]:
    """Each has its length before it."""
    for _ in range(count):
        (length,) = struct.unpack_from("<I", content)
        yield content[4 : 4 + length].decode(errors="replace")
        content = content[4 + length :]


def _from_database(file: Path, packed: io.BufferedIOBase | None, wanted: Wanted) -> Iterator[_Raw]:
    """From a copy if need be: sqlite would mend a crashed one in place, and change the evidence."""
    logs = [log for end in ("-wal", "-journal") if (log := Path(f"{file}{end}")).exists()]
    if not (packed or logs):
        yield from _from_sqlite(file.resolve(), "?immutable=1", wanted)
        return
    with tempfile.TemporaryDirectory(prefix="bfm-bag-") as folder:
        copy = Path(folder, file.name)
        if packed:
            _unpack_to(copy, packed)
        for each in logs if packed else (file, *logs):
            shutil.copyfile(each, Path(folder, each.name))
        yield from _from_sqlite(copy, "", wanted)


def _unpack_to(file: Path, packed: io.BufferedIOBase) -> None:
    with file.open("wb") as unpacked:
        unpacked.write(_SQLITE)
        while unpacked.write(packed.read(2**22)):
            if unpacked.tell() > MAX_UNPACKED_DATABASE:
                raise InputError(f"{file.name} is too large to unpack here: run `zstd -d` on it")


def _from_sqlite(file: Path, options: str, wanted: Wanted) -> Iterator[_Raw]:
    """Sqlite reads what is cut off as zeros, so a row waits until one of a later page is read."""
    with closing(sqlite3.connect(file.as_uri() + options, uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file that was cut gives nothing
        (page,) = database.execute("PRAGMA page_size").fetchone()
        definitions = {}
        with suppress(sqlite3.OperationalError):  # Humble and older store none
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(f"{query} WHERE encoding = 'ros2msg'"))
        topics = {
            int(number): (str(name), (str(kind), str(definitions.get(kind, ""))))
            for number, name, kind in database.execute("SELECT id, name, type FROM topics")
            if wanted(str(name))
        }
        data = f"CASE WHEN topic_id IN ({','.join('?' * len(topics))}) THEN data END"
        # A row that is too long for its page still keeps this much there.
        size = f"min(ifnull(length(data), 0), {page // 9})"
        query = f"SELECT topic_id, timestamp, {data}, {size} FROM messages ORDER BY id"
        waiting: deque[tuple[int, _Raw]] = deque()
        read = 0
        for number, time, message, stored in database.execute(query, list(topics)):
            read += stored
            if isinstance(message, bytes):
                waiting.append((read, (topics[number], int(time), message)))
            while waiting and read - waiting[0][0] > page:
                yield waiting.popleft()[1]
        if file.stat().st_size % page:
            raise EOFError
        yield from (message for _, message in waiting)
