"""Large trace-event files, made by repeating a real trace with shifted times and ids."""

import gzip
import re
from pathlib import Path

_SHIFTED = re.compile(rb'("(?:ts|id|correlation|External id)": ?|ProfilerStep#)(\d+)')
_ID_STRIDE = 1_000_000


def repeated(
    sample: Path, size: int, out: Path, *, one_line: bool = False, period_us: int = 0
) -> Path:
    text = gzip.decompress(sample.read_bytes())
    if one_line:
        text = re.sub(rb"\n\s*|  +", b" ", text)
    start, end = text.index(b"[", text.index(b'"traceEvents"')) + 1, text.rindex(b"]")
    pieces = _SHIFTED.split(text[start:end])
    keys, numbers = pieces[1::3], [int(digits) for digits in pieces[2::3]]
    times = [number for key, number in zip(keys, numbers, strict=True) if b"ts" in key]
    period = period_us or max(times) - min(times) + 100
    strides = [period if b"ts" in key else _ID_STRIDE for key in keys]
    with out.open("wb") as file:
        file.write(text[:start])
        for copy in range(-(-size // (end - start))):
            pieces[2::3] = [
                b"%d" % (n + copy * step) for n, step in zip(numbers, strides, strict=True)
            ]
            file.write(b"," * bool(copy) + b"".join(pieces))
        file.write(text[end:])
    return out


def begins_and_ends(events: int, names: int, out: Path) -> Path:
    """Another producer's: nested pairs, with many distinct names."""
    pair = (
        b'{"ph":"B","name":"f%d","cat":"app","pid":1,"tid":%d,"ts":%d.250,"args":{"n":%d}},\n'
        b'{"ph":"E","pid":1,"tid":%d,"ts":%d.500},\n'
    )
    with out.open("wb") as file:
        file.write(b"[")
        for n in range(1, events // 2 + 1):
            file.write(pair % (n % names, n % 4, n * 9, n, n % 4, n * 9 + 5))
        file.write(b"{}]")
    return out
