"""Unitree's checksum: CRC-32/MPEG-2 over little-endian 32-bit words, high bit first."""

import zlib
from array import array

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def unitree_crc(data: bytes) -> int:
    """The checksum of whole words. zlib has the same polynomial, with every bit order reversed."""
    words = array("I", data.translate(_REVERSED_BITS))
    words.byteswap()
    checksum = zlib.crc32(words) ^ 0xFFFFFFFF
    return int.from_bytes(checksum.to_bytes(4, "little").translate(_REVERSED_BITS), "big")
