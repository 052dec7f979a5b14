"""Perfetto's protobuf and Chrome's JSON. PERFETTO_SHELL may name trace_processor_shell."""

import csv
import gzip
import io
import json
import os
import random
import subprocess
from collections import Counter, defaultdict

import polars as pl
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from polars.testing import assert_frame_equal

import accelscope
from tests.support import report, run, sample

EPOCH = 1_798_000_000_123_456_789
ODD_NAME = '"},{"ph":"X"} </script>\\ \n\u202e=é'


def tangle(seed):
    """Ties, instants and partial overlaps on a few tracks."""
    chance, rows = random.Random(seed), []
    for number in range(1, 400):
        start, rank = EPOCH + chance.randrange(60) * 1001, chance.randrange(2)
        row = {"name": f"e{number}", "start_ns": start, "rank": rank, "pid": 7}
        lasting = {"duration_ns": chance.choice([0, 1, 1, 2, 5, 20]) * 1001}
        rows.append(row | lasting | {"kind": "api", "tid": 1, "correlation": number})
        work = {"kind": "kernel", "device": 0, "stream": 3, "correlation": number}
        for later in range(chance.randrange(3)):
            rows.append(row | lasting | work | {"start_ns": start + (later + 30) * 1001})
    odd = {"name": ODD_NAME, "start_ns": EPOCH + 5, "pid": 7, "tid": 2, "rank": 0}
    rows += [
        odd | {"kind": "marker", "duration_ns": None, "args": ODD_NAME, "domain": ODD_NAME},
        odd | {"kind": "counter", "duration_ns": 0, "value": 0.1, "in_place": True, "step": -3},
        odd | {"kind": "counter", "duration_ns": 0, "value": float("inf")},
        odd | {"kind": "memory", "duration_ns": 0, "address": 2**64 - 1, "name": None},
        odd | {"kind": "layer", "start_ns": None, "duration_ns": 9},
    ]
    schema = {"address": pl.UInt64}
    frame = pl.from_dicts(rows, infer_schema_length=None, schema_overrides=schema)
    return accelscope.Trace.from_events(frame)


def spans_of(trace):
    timed = trace.events.filter(pl.col("kind") != "counter").drop_nulls("start_ns")
    return Counter(
        timed.select("kind", pl.col("name").fill_null(""), "start_ns", "duration_ns").rows()
    )


def replayed(path):
    """Slices and flows as Perfetto builds them: by time, ties in the file's order, on stacks."""
    packets = Trace.FromString(path.read_bytes()).packet
    names = {each.iid: each.name for it in packets for each in it.interned_data.event_names}
    kinds = {each.iid: each.name for it in packets for each in it.interned_data.event_categories}
    slices, stacks, sources, flows = [], defaultdict(list), {}, []
    for packet in sorted(packets, key=lambda packet: packet.timestamp):
        event, now = packet.track_event, packet.timestamp
        if event.type == TrackEvent.TYPE_SLICE_END:
            begun = stacks[event.track_uuid].pop()
            begun[3] = now - begun[2]
        elif event.type in (TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_INSTANT):
            json.loads(event.debug_annotations[0].legacy_json_value)
            begun = [kinds[event.category_iids[0]], names[event.name_iid], now, 0]
            slices.append(begun)
            if event.type == TrackEvent.TYPE_SLICE_BEGIN:
                begun[3] = None
                stacks[event.track_uuid].append(begun)
            sources |= dict.fromkeys(event.flow_ids, begun[1])
            flows += [(sources.get(flow), begun[1]) for flow in event.terminating_flow_ids]
    return Counter(map(tuple, slices)), flows


def shell(path, sql):
    if not (program := os.environ.get("PERFETTO_SHELL")):
        pytest.skip("PERFETTO_SHELL is not set")
    text = subprocess.check_output([program, path, "-Q", sql], text=True, stderr=subprocess.DEVNULL)
    return list(csv.reader(io.StringIO(text.strip())))[1:]


def same_events(one, other):
    assert_frame_equal(one.events, other.events, check_row_order=False, check_exact=True)


@pytest.mark.parametrize("seed", range(4))
def test_protobuf_keeps_every_slice_and_flow(tmp_path, seed):
    trace = tangle(seed)
    trace.save(tmp_path / "t.pftrace")
    slices, flows = replayed(tmp_path / "t.pftrace")
    assert slices == spans_of(trace)
    assert len(flows) == len(trace.events.filter(kind="kernel"))
    assert all(call == work for call, work in flows)


@pytest.mark.parametrize("name", ["t.json", "T.JSON.GZ"])
def test_json_is_valid_and_reads_back_whole(tmp_path, name):
    trace = tangle(9)
    trace.metadata.health["dropped"] = 3
    trace.save(tmp_path / name)
    data = (tmp_path / name).read_bytes()
    events = json.loads(data if name == "t.json" else gzip.decompress(data))["traceEvents"]
    phases = Counter(event["ph"] for event in events)
    assert phases["s"] == phases["f"] == len(trace.events.filter(kind="kernel"))
    titles = {event["args"].get("name") for event in events if event["ph"] == "M"}
    assert {"Rank 1 · Device 0", "Stream 3", "Stream 3 (overlapping)"} <= titles
    back = accelscope.load(tmp_path / name)
    same_events(back, trace)
    assert back.metadata == trace.metadata


def test_reformatted_and_cut_json_still_opens(tmp_path):
    trace = tangle(1)
    trace.save(tmp_path / "t.json")
    text = json.dumps(json.loads((tmp_path / "t.json").read_text()), indent=2)
    (tmp_path / "pretty.json").write_text(text)
    same_events(accelscope.load(tmp_path / "pretty.json"), trace)
    (tmp_path / "cut.json").write_text(text[: len(text) // 3])
    assert accelscope.load(tmp_path / "cut.json").health["cut_off"] == 1


@pytest.mark.parametrize("name", ["t.json", "t.pftrace"])
def test_a_trace_with_no_events_exports(tmp_path, name):
    accelscope.Trace.from_events(pl.DataFrame(schema={"kind": str})).save(tmp_path / name)
    if name == "t.json":
        assert accelscope.load(tmp_path / name).events.is_empty()
    else:
        assert replayed(tmp_path / name) == ({}, [])


@pytest.mark.parametrize("name", ["t.json", "t.pftrace"])
def test_perfetto_itself_drops_nothing(tmp_path, name):
    trace = tangle(5)
    trace.save(tmp_path / name)
    sql = "select category, name, ts - (select min(ts) from slice), dur from slice"
    sql += " where name like 'e%'"
    found = Counter(
        (kind, it, int(ts) + EPOCH, int(ns)) for kind, it, ts, ns in shell(tmp_path / name, sql)
    )
    assert found == {key: count for key, count in spans_of(trace).items() if key[1][:1] == "e"}
    assert not shell(
        tmp_path / name, "select name from stats where value > 0 and severity != 'info'"
    )
    flows = shell(tmp_path / name, "select count(*) from flow")
    assert int(flows[0][0]) == len(trace.events.filter(kind="kernel"))


def test_the_overlapping_kernels_of_a_b200_all_arrive(tmp_path):
    (source,) = sample("corpus").rglob("*b200*.json*")
    for name in ("t.pftrace", "t.json.gz"):
        run("convert", source, "-o", tmp_path / name)
    slices, _ = replayed(tmp_path / "t.pftrace")
    assert slices == spans_of(accelscope.load(source))
    assert sum(count for key, count in slices.items() if key[0] in ("kernel", "collective")) == 768
    assert report(tmp_path / "t.json.gz") == report(source)
