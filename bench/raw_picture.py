"""Makes a camera's raw file for darktable to develop."""

import math
import random
import struct
from array import array
from pathlib import Path

WHITE = 16383
BYTE, TEXT, SHORT, LONG, RATIO, SIGNED_RATIO = 1, 2, 3, 4, 5, 10
CODES = {BYTE: "B", TEXT: "B", SHORT: "H", LONG: "I", RATIO: "I", SIGNED_RATIO: "i"}
HEADER_SIZE = 8


def sensor_values(width: int, height: int) -> bytes:
    """Noisy waves of colour behind a Bayer filter. Rows are windows on two long lines."""
    noise = random.Random(1)

    def line(first_channel: int) -> bytes:
        def value(x: int) -> int:
            wave = math.sin(x / (70 + 45 * (first_channel + x % 2)))
            return int(WHITE * (0.2 + 0.15 * wave + 0.02 * noise.random()))

        return array("H", map(value, range(width + 2 * height))).tobytes()

    lines = [line(0), line(1)]
    return b"".join(lines[y % 2][4 * y : 4 * y + 2 * width] for y in range(height))


def tags(width: int, height: int, data_size: int) -> list[tuple[int, int, list[int]]]:
    """DNG's tags, in the order of their numbers."""
    name = list(b"Indium\0")
    srgb = [3240, -1537, -499, -969, 1876, 42, 56, -204, 1057]
    return [
        (254, LONG, [0]),  # The main picture.
        (256, LONG, [width]),
        (257, LONG, [height]),
        (258, SHORT, [16]),  # Bits.
        (259, SHORT, [1]),  # No compression.
        (262, SHORT, [32803]),  # A colour filter array.
        (271, TEXT, name),  # Make.
        (272, TEXT, name),  # Model.
        (273, LONG, [HEADER_SIZE]),  # Where the data is.
        (277, SHORT, [1]),  # Samples in a pixel.
        (278, LONG, [height]),  # Rows in the one strip.
        (279, LONG, [data_size]),
        (33421, SHORT, [2, 2]),  # The filter's size, and then its colours.
        (33422, BYTE, [0, 1, 1, 2]),
        (50706, BYTE, [1, 4, 0, 0]),  # The version of DNG.
        (50708, TEXT, name),  # The camera.
        (50717, LONG, [WHITE]),
        (50721, SIGNED_RATIO, [part for value in srgb for part in (value, 1000)]),
        (50728, RATIO, [1, 1] * 3),  # Neutral grey.
        (50778, SHORT, [21]),  # Daylight.
    ]


def write_dng(path: Path, width: int = 3000, height: int = 2000) -> None:
    body = sensor_values(width, height)
    entries = []
    for tag, kind, values in tags(width, height, len(body)):
        value = struct.pack(f"<{len(values)}{CODES[kind]}", *values)
        if len(value) > 4:
            value, body = struct.pack("<I", HEADER_SIZE + len(body)), body + value
            body += bytes(len(body) % 2)
        count = len(values) // (2 if kind in (RATIO, SIGNED_RATIO) else 1)
        entries.append(struct.pack("<HHI4s", tag, kind, count, value))
    header = struct.pack("<2sHI", b"II", 42, HEADER_SIZE + len(body))
    path.write_bytes(header + body + struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4))
