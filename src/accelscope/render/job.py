"""The report on several ranks, which fits one screen however many there are."""

import polars as pl

from accelscope.analysis.job.members import missing_ranks
from accelscope.analysis.job.unnamed import matched
from accelscope.findings.rules import straggler
from accelscope.findings.summary import Summary
from accelscope.readers.cuts import CUT_NOTE
from accelscope.render import communication
from accelscope.render.explanations import finding_lines
from accelscope.render.parts import COUNT, SHARE, TOTAL, listing, with_places
from accelscope.render.text import INDENT, Column, bar, grid, label, paragraph
from accelscope.wording.names import short_name
from accelscope.wording.units import duration, percent, spelled

# What the text needs of each rank, besides its digest.
TEXT_TABLES = ["device_time", "kernels", "calls", "markers"]
# Rows of each table, unless more are asked for.
ROWS = 4
_PARTS = {
    "compute_ns": "compute",
    "exposed_communication_ns": "comm.",
    "exposed_copy_ns": "copies",
    "idle_ns": "idle",
}


def job_blocks(summary: Summary, top: int | None, short: bool) -> list[list[str]]:
    # A table that is cut short takes a line to say so.
    top = top or (ROWS if len(summary.job.ranks) <= ROWS else ROWS - 1)
    blocks = [
        finding_section(summary, top),
        communication.waiting_section(summary, top),
        communication.bandwidth_section(summary, top),
        [] if short else communication.traffic_section(summary, top),
        _devices(summary, top),
        kernel_section(summary, top) or host_section(summary, top),
        failure_section(summary, top),
    ]
    return [*blocks, _closing(summary)]


def missing(summary: Summary) -> list[int]:
    if any(note.startswith(f"{CUT_NOTE} rank") for note in summary.metadata.notes):
        return []
    return missing_ranks(summary.job.ranks, summary.job.world_size)


def job_notes(summary: Summary) -> list[str]:
    return _missing_note(summary) + _unmatched_note(summary)


def _unmatched_note(summary: Summary) -> list[str]:
    if not (count := matched(summary.job).rows["is_doubted"].sum()):
        return []
    return [
        f"{count:,} operations name no group, and their times do not show that the ranks shared "
        "them, as in a job with subgroups. They are not matched, so their transfer time includes "
        "waiting. `accelscope record` names groups."
    ]


def _missing_note(summary: Summary) -> list[str]:
    absent = missing(summary)
    noun = "rank" if len(absent) == 1 else "ranks"
    return [f"There is no trace of {noun} {spelled(absent, 12)}."] if absent else []


def finding_section(summary: Summary, top: int) -> list[str]:
    found = summary.verdict.findings
    lines = [f"Findings on {len(summary.job.ranks):,} ranks"]
    if summary.judged_rank is not None:
        lines[0] += f", of which rank {summary.judged_rank} sets the pace"
    worst = next((finding for finding in found if finding.rule == straggler.name), None)
    # Where the tables are cut short too, there is room for the details of only one.
    has_room = top > ROWS or worst is None or len(summary.job.ranks) <= ROWS
    shown = [(n, each) for n, each in enumerate(found, 1) if n <= top or each is worst]
    for number, finding in shown:
        whole = top > ROWS or finding is worst or (number == 1 and has_room)
        lines += finding_lines(number, finding, whole)
    if len(found) > len(shown):
        lines.append(f"{INDENT}and {len(found) - len(shown)} more")
    if lack := summary.verdict.silent.get(straggler.name):
        lines += paragraph(f"Stragglers were not looked for: {lack}.")
    elif worst is None:
        lines += paragraph("No straggler: no rank holds the others up much more than the rest.")
    return lines


def _devices(summary: Summary, top: int) -> list[str]:
    table = with_places(summary.table("device_time"))
    if table.is_empty():
        return []
    title = "Device time; communication and copies where exposed"
    if len(table) > top:
        title = f"Device time on {len(table):,} devices: the least, median and most compute"
        table = table.sort("compute_ns", maintain_order=True)[[0, len(table) // 2, len(table) - 1]]
    shares = table.with_columns((pl.col(*_PARTS) / pl.col("span_ns")).fill_nan(None))
    columns = [label("", "place"), Column("span", "span_ns", duration)]
    columns += [Column(words, part, percent) for part, words in _PARTS.items()]
    return [title, *grid([*columns, Column("", "compute_ns", bar)], shares.to_dicts())]


def kernel_section(summary: Summary, top: int) -> list[str]:
    columns = [COUNT, TOTAL, *SHARE, label("name", "name", short_name)]
    return listing("Kernels, all ranks together", columns, summary.table("kernels"), top)


def host_section(summary: Summary, top: int) -> list[str]:
    """With no device work, this is where the time went."""
    named = ["count", "total_ns", "name"]
    markers = summary.table("markers").rename({"host_ns": "total_ns"}).select(named)
    table = pl.concat([summary.table("calls").select(named), markers], how="vertical_relaxed")
    table = table.sort("total_ns", "name", descending=[True, False], nulls_last=True)
    title = "Calls and markers, all ranks together; there is no device work"
    return listing(title, [COUNT, TOTAL, label("name", "name")], table, top)


def failure_section(summary: Summary, top: int) -> list[str]:
    table = summary.table("calls").filter(pl.col("failures") > 0)
    columns = [Column("failed", "failures"), label("name", "name"), label("error", "error")]
    return listing("Failed calls", columns, table.sort("failures", descending=True), top)


def _closing(summary: Summary) -> list[str]:
    return [f"For all about one rank, add --rank {summary.chosen_rank}. For more rows, --top."]
