"""What a timeline's events are. Its "processes" are the layers of one process and its devices."""

import polars as pl

from accelscope.backends.ascend.collectives import collectives, with_absent
from accelscope.readers.ascend import rows
from accelscope.readers.ascend.run import Run
from accelscope.readers.chrome.fields import Fields
from accelscope.readers.chrome.naming import NAME, number
from accelscope.readers.columns import first_of
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.parts import typed

FIELDS = Fields(
    labels={
        "engine": ["Task Type"],
        "direction": ["operation"],
        "plane_stream": ["stream id"],
        "elements": ["count"],
        "element_type": ["data_type"],
        "group_size": ["rank_size"],
        "step": ["Iteration ID"],
        "domain": ["domain"],
        "shapes": ["Input Dims"],
        "dtypes": ["Input type"],
        "forward_thread": ["Fwd thread id"],
    },
    integers={
        "correlation": ["connection_id"],
        "sequence": ["Sequence number"],
        "bytes": ["size(B)", "size(Byte)"],
    },
    moved=["sequence"],
)

_PROCESS = pl.col("process_name").fill_null("").str.to_lowercase()
_THREAD = pl.col("thread_name").fill_null("")
_CATEGORY = pl.col("cat").fill_null("")
_PID = pl.col("pid")
_IS_HARDWARE, _IS_COMMUNICATION, _IS_CALL = map(pl.col, ["is_hardware", "is_hccl", "is_call"])
_IS_STEP_TRACE = _PROCESS.str.contains("^(step|training) trace") | _THREAD.str.contains(
    "Step Trace"
)
_ON_DEVICE = (
    (_IS_HARDWARE | _IS_COMMUNICATION | _IS_STEP_TRACE | (_PROCESS == "overlap analysis"))
    | pl.col("process_labels").str.starts_with("NPU")
).fill_null(False)
_IS_PLANE = _THREAD.str.starts_with("Plane") | pl.col("plane_stream").is_not_null()
_FRAMEWORK = ["cpu_op", "python_function", "enqueue", "dequeue", "GC"]
_PLACE = ["form", "ph", "cat", "pid", "tid", "device", "stream"]
_TRACK = ["pid_text", "tid_text", "process_name", "thread_name"]


def described(forms: pl.DataFrame, run: Run, named_device: int | None) -> pl.DataFrame:
    """The forms, in their order, with the schema's columns. Tells the run what else they say."""
    forms = _placed(_with_layers(forms), run, named_device)
    layer = first_of(
        (pl.col("ph").is_in(["s", "t", "f", "M"]), "none"),
        (pl.col("ph") == "C", "counter"),
        (_CATEGORY.is_in(_FRAMEWORK), "framework"),
        (_IS_CALL, "call"),
        (_IS_HARDWARE & pl.col("engine").is_not_null(), "task"),
        (_IS_COMMUNICATION & ~_IS_PLANE, "collective"),
        (_IS_HARDWARE | _IS_STEP_TRACE | ~_ON_DEVICE, "marker"),
    )
    groups = forms.with_columns(layer=layer.fill_null("other")).partition_by("layer", as_dict=True)
    parts = [typed(_classified(group, str(key[0]))) for key, group in groups.items()]
    place = forms.select(*_PLACE, *_TRACK)
    meanings = pl.concat([place.select("form").clear(), *parts], how="diagonal").sort("form")
    return with_absent(place.hstack(meanings.drop("form")), "kind")


def _with_layers(forms: pl.DataFrame) -> pl.DataFrame:
    """A process's name tells its layer. If no process has that name, its events do."""

    def layer(names: str, sign: pl.Expr) -> pl.Expr:
        is_named = _PROCESS.str.contains(names)
        return is_named | (sign.any().over("pid") & (~is_named.any() | (_PROCESS == "")))

    has_unit = pl.col("engine").is_not_null()
    is_collective = NAME.str.starts_with("hcom_") & pl.col("element_type").is_not_null()
    return forms.with_columns(
        is_hardware=layer(r"ascend\shardware|task scheduler", has_unit),
        is_hccl=layer("^(hccl|communication)$", is_collective & ~has_unit),
        is_call=layer(
            "^(cann|ascendcl|runtime|ge|api|os runtime api)$",
            NAME.str.contains("^(AscendCL|Runtime|Node)@"),
        ),
    )


def _classified(forms: pl.DataFrame, layer: str) -> pl.DataFrame:
    if layer == "none":
        return forms.select("form")
    if layer == "framework":
        inputs = rows.inputs(forms["shapes"], forms["dtypes"])
        columns = ["kind", "role", "step", "forward_thread"]
        return rows.framework(forms).select("form", "name", *columns, *inputs)
    if layer == "call":
        return rows.calls(forms.select("form", "name"))
    if layer == "task":
        ends = rows.copy_ends(forms["direction"])
        return rows.tasks(forms.select("form", "name", rows.available(pl.col("engine")), *ends))
    if layer == "collective":
        sizes = (number(name).alias(name) for name in ["elements", "group_size"])
        return collectives(forms.select("form", "name", "element_type", *sizes))
    if layer == "marker":
        is_step = _CATEGORY == "Iteration Time"
        role, step = (
            pl.when(is_step).then(rows.word(Role.STEP)),
            pl.when(is_step).then(number("step")),
        )
        return forms.select("form", "name", "domain", rows.word(Kind.MARKER), role, step)
    return forms.select("form", NAME, rows.word(Kind(layer)), domain="process_name")


def _placed(forms: pl.DataFrame, run: Run, named_device: int | None) -> pl.DataFrame:
    device, process = _numbers_in_pid(forms, named_device)
    run.pid = run.pid or _first(forms, _CATEGORY.is_in(_FRAMEWORK[:-1]), _PID)
    run.pid = run.pid or _first(forms, _IS_CALL, process)
    labelled = number(pl.col("process_labels").str.extract(r"^NPU (\d+)"))
    forms = forms.with_columns(device=pl.when(_ON_DEVICE).then(pl.coalesce(labelled, device, 0)))
    planes = forms.filter(_IS_COMMUNICATION).select("device", number("plane_stream")).drop_nulls()
    run.collective_streams |= set(planes.unique().rows())
    is_stream = _IS_HARDWARE & ~_IS_STEP_TRACE
    beside = _ON_DEVICE & ~is_stream & ~pl.col("ph").is_in(["C", "M"])
    process_name = pl.col("process_name").fill_null("")
    label = pl.concat_str(process_name, pl.coalesce("thread_name", "tid"), separator=": ")
    forms = forms.with_columns(lane=pl.when(beside).then(label))
    lanes = {name: run.lane(name) for name in forms["lane"].drop_nulls().unique().sort()}
    lane = pl.col("lane").replace_strict(lanes, default=None, return_dtype=pl.Int64)
    return forms.with_columns(
        stream=pl.when(is_stream).then("tid").otherwise(lane),
        tid=pl.when(~_ON_DEVICE).then("tid"),
    )


def _numbers_in_pid(forms: pl.DataFrame, named_device: int | None) -> tuple[pl.Expr, pl.Expr]:
    """The device and the real process, which versions of msprof pack into a pid in three ways."""
    hardware = _first(forms, _IS_HARDWARE, _PID)
    if named_device is not None or (hardware is not None and hardware < 100):
        return pl.lit(named_device or 0, pl.Int64), _PID // 100
    if hardware is not None and hardware < 1 << 10:
        return _PID % 100, _PID // 100
    return _PID % 32, _PID // (1 << 10)


def _first(forms: pl.DataFrame, chosen: pl.Expr, value: pl.Expr) -> int | None:
    first: int | None = rows.first_known(forms.filter(chosen).select(value).to_series())
    return first
