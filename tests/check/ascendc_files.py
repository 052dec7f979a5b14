"""AscendC timestamps in each of their formats. `cores` are lists of (id, cycle)."""

import struct

PC = 0x12C0_0000_1000
PRINTF = struct.pack("<II", 1, 12) + b"hello, world"


def output(folder, cores, heads=True):
    lines = ["[INFO] launching"]
    for core, stamps in enumerate(cores):
        head = f"opType=Add, DumpHead: AIV-{core}, CoreType=AIV, block dim=2, magic=5aa5bccd"
        lines += [head] if heads else []
        tail = "." if heads else ", entry is 7."
        lines += [
            f"descId is {id}, rsv is 0, timeStamp is {at}, pcPtr is {PC}{tail}" for id, at in stamps
        ]
    (folder / "run.log").write_text("\n".join([*lines, "done\n"]))
    return folder / "run.log"


def bare_output(folder, cores):
    return output(folder, cores, heads=False)


def profiler(folder, cores, blocks=None, name="aic_timestamp.bin"):
    blocks = blocks or [(25 + core) << 16 | core for core in range(len(cores))]
    records = [
        struct.pack("<QIIQ", at, block, id, PC)
        for block, stamps in zip(blocks, cores, strict=True)
        for id, at in stamps
    ]
    (folder / name).write_bytes(b"".join(records))
    return folder / name


def ring(folder, cores):
    for core, stamps in enumerate(cores):
        header = struct.pack("<IIIIHHIQ24x", 1 << 20, core, len(cores), 1 << 19, 0xAE86, 1, 0, PC)
        entries = [struct.pack("<IIIHHQQQQ", 6, 40, id, core, 0, at, PC, 7, 0) for id, at in stamps]
        body = b"".join(entries[:2]) + PRINTF + b"".join(entries[2:])
        (folder / f"asc_kernel_data_aiv_{core}.bin").write_bytes(header + body)
    return folder


def workspace(folder, cores, size=1 << 20, state=0):
    blocks = [bytes(1 << 20)]
    for core, stamps in enumerate(cores):
        entries = [struct.pack("<IIIIQQ", 6, 24, id, 0, at, PC) for id, at in stamps]
        body = struct.pack("<IIHBBI", 5, 8, len(cores), 2, 0, 0) + PRINTF + b"".join(entries)
        unused = size - 32 - len(body)
        header = struct.pack("<IIIIIIQ", size, core, len(cores), unused, 0x5AA5BCCD, state, PC)
        blocks.append(header + body + b"\x06" * unused)
    (folder / "Add.0.bin").write_bytes(b"".join(blocks))
    return folder / "Add.0.bin"


def csv(folder, cores):
    for core, stamps in enumerate(cores):
        rows, before = ["打点标识,Cycle,Cycle间隔,PC指针"], 0
        for id, at in stamps:
            rows.append(f"{'TIME_STAMP_TPIPE' if id == 0x30 else id},{at},{at - before},{PC}")
            before = at
        path = folder / f"dump_data/{core}/time_stamp_core_{core}.csv"
        path.parent.mkdir(parents=True)
        path.write_text("\r\n".join(rows) + "\r\n", encoding="utf-8-sig")
    return folder


FORMATS = [output, bare_output, profiler, ring, workspace, csv]
