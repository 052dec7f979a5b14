"""`accelscope layers`"""

from pathlib import Path
from typing import Annotated

import typer

from accelscope.cli.completing import engine_names
from accelscope.cli.printing import Force, FormatOption, Top
from accelscope.render.output import Format, emit
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import check_writable

_MODEL = typer.Argument(
    metavar="MODEL", help="A .onnx or OpenVINO .xml file, or an NPU blob.", readable=False
)
_DEVICE = typer.Option(
    metavar="NAME", help="CPU (the default), GPU, NPU, or one of ONNX Runtime's, such as CUDA."
)
_ENGINE = typer.Option(
    metavar="NAME",
    help="openvino (the default, if installed) or onnxruntime.",
    autocompletion=engine_names,
)
_SHAPE = typer.Option(
    "--shape", metavar="[NAME=]1x128", help="The shape of an input, or of all that it fits."
)
_INPUT = typer.Option(
    "--input", metavar="[NAME=]FILE", help="Values from a .npy or .npz file. Others are made up."
)
_OUTPUT = typer.Option(
    "--output", "-o", metavar="FILE", help="Also save a .parquet trace, for diff.", readable=False
)


def layers(
    model: Annotated[Path, _MODEL],
    device: Annotated[str | None, _DEVICE] = None,
    engine: Annotated[str | None, _ENGINE] = None,
    shape: Annotated[list[str] | None, _SHAPE] = None,
    input: Annotated[list[str] | None, _INPUT] = None,
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="How many runs to measure.")] = 20,
    warm_up: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many come before those.")
    ] = 3,
    format: FormatOption = Format.TEXT,
    output: Annotated[Path | None, _OUTPUT] = None,
    force: Force = False,
    top: Top = 10,
) -> None:
    """Run a model, and show what each of its layers costs.

    It needs OpenVINO or ONNX Runtime: pip install openvino, or onnxruntime.

      accelscope layers model.onnx --shape 1x128
      accelscope layers model.onnx -o after.parquet
      accelscope diff before.parquet after.parquet --fail-above 5%
    """
    if output is not None:
        if output.resolve() == model.resolve():
            raise AccelscopeError(f"{output} is the model. Choose another name.")
        check_writable(output, force=force)
        if output.suffix.lower() != ".parquet":
            raise AccelscopeError(
                f"-o saves a trace, so name it {output.stem}.parquet. For the tables, "
                "use --format json or csv and redirect the output."
            )

    from accelscope.graphs.given import UNNAMED, arrays_in, shapes_in, with_names
    from accelscope.graphs.inputs import EVERY_INPUT
    from accelscope.graphs.measuring import measure
    from accelscope.graphs.profiler import GraphProfiler
    from accelscope.render.layers import LayerReport
    from accelscope.trace import file

    arrays = arrays_in(input or [])
    shapes = shapes_in(shape or [])
    shapes |= {EVERY_INPUT if name == UNNAMED else name: it.shape for name, it in arrays.items()}
    with GraphProfiler(model, device, engine=engine, shapes=shapes) as profiler:
        inputs = profiler.example_inputs(with_names(arrays, profiler.inputs))
        trace = measure(profiler, inputs, runs=runs, warm_up=warm_up)
    if output is not None:
        file.write(trace, output, force=force)
    settings = {**profiler.properties, "warm_up": warm_up}
    settings["inputs"] = [
        {"name": name, "shape": list(it.shape), "dtype": str(it.dtype)}
        for name, it in inputs.items()
    ]
    emit(LayerReport(trace, settings, top), format)
