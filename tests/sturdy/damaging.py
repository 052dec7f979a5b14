"""Damages traces in many ways and opens each result, in this process and under caps.

python -m tests.sturdy.damaging FOLDER ROUNDS SEED SOURCE... prints a line of JSON for each round.
"""

import faulthandler
import json
import random
import re
import resource
import shutil
import signal
import sys
import traceback
import warnings
from pathlib import Path

import accelscope

MEMORY_BYTES = 3 << 30
CPU_SECONDS = 20
DEADLOCK_SECONDS = 300
NUMBERS = [b"0", b"-1", b"9223372036854775807", b"18446744073709551616", b"1e308", b"null", b'"x"']


def damaged(content, random):
    """Returns the damage's name too."""
    # Files of records are mostly zeros, and most formats describe themselves at one end.
    used = len(content.rstrip(b"\0")) or 1
    near = int(used ** random.random())
    at = random.choice([random.randrange(used), random.randrange(used), near - 1, used - near])
    length = int(2 ** random.uniform(0, 12))
    before, after = content[:at], content[at + length :]
    ways = {
        "cut": before,
        "flipped": before + bytes([content[at] ^ 1 << random.randrange(8)]) + content[at + 1 :],
        "zeroed": before + bytes(len(content[at : at + length])) + after,
        "noise": before + random.randbytes(len(content[at : at + length])) + after,
        "hole": before + after,
        "repeat": content[: at + length] + content[at:],
        "number": before + re.sub(rb"\d+", random.choice(NUMBERS), content[at:], count=1),
    }
    way = random.choice(list(ways))
    return ways[way], f"{way} at {at}, {length}"


def outcome(path, original):
    try:
        trace = accelscope.load(path)
        report = trace.report()
        report.to_text(), report.to_dict(), trace.check().to_text()
        if trace.health != original.health or trace.metadata.notes != original.metadata.notes:
            return "told"
        is_same = len(trace.events) == len(original.events) and digest(trace) == digest(original)
        return (
            "same" if is_same else "fewer" if len(trace.events) < len(original.events) else "other"
        )
    except accelscope.AccelscopeError:
        return "refused"
    except BaseException:  # a panic in Polars is no Exception
        return traceback.format_exc(-6)


def digest(trace):
    return trace.events.hash_rows().sum()


def main(source, folder, rounds, seed):
    warnings.simplefilter("error")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    faulthandler.register(signal.SIGPROF, chain=True)
    copy = folder / source.name
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, copy)
    files = sorted(filter(Path.is_file, copy.rglob("*"))) if copy.is_dir() else [copy]
    original = accelscope.load(source)
    for number in range(rounds):
        choices = random.Random(f"{seed} {number}")
        victim = choices.choice([file for file in files if file.stat().st_size])
        whole = victim.read_bytes()
        content, how = damaged(whole, choices)
        victim.chmod(0o600)
        victim.write_bytes(content)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        faulthandler.dump_traceback_later(DEADLOCK_SECONDS, exit=True)
        print(json.dumps([f"{victim.name} {how}", outcome(copy, original)]), flush=True)
        victim.write_bytes(whole)


if __name__ == "__main__":
    folder, rounds, seed, *sources = sys.argv[1:]
    for source in sources:
        main(Path(source), Path(folder), int(rounds), seed)
