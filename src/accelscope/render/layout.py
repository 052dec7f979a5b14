"""Which sections and tables a report has, and in what order."""

from accelscope.render import communication, context, explanations, outline, sections
from accelscope.render.parts import Section

FULL: list[Section] = [
    explanations.finding_section,
    sections.device_section,
    explanations.idle_section,
    context.line_section,
    explanations.step_section,
    context.phase_section,
    explanations.path_section,
    communication.one_rank_section,
    sections.kernel_type_section,
    sections.kernel_section,
    sections.task_section,
    sections.layer_section,
    explanations.operator_section,
    sections.host_operator_section,
    explanations.efficiency_section,
    outline.tree_section,
    sections.marker_section,
    sections.device_marker_section,
    sections.call_section,
    sections.failure_section,
    explanations.queue_section,
    sections.copy_section,
    sections.memory_section,
    explanations.silence_section,
]

SHORT: list[Section] = [
    lambda trace, top: explanations.finding_section(trace, min(top, 3)),
    sections.device_section,
    lambda trace, top: context.line_section(trace, min(top, 3)),
    context.brief_phase_section,
    sections.host_operator_section,
    sections.brief_kernel_section,
    sections.task_section,
    sections.failure_section,
]

# The tables in the JSON and CSV reports. Those with a row for each event or step are left out.
TABLES = [
    *("findings", "kernels", "device_time", "ranks", "idle", "step_summary", "critical_path"),
    *("overlap", "kernel_types", "tasks", "layers", "operators", "efficiency", "tree", "markers"),
    *("calls", "queues", "copies", "memory", "memory_at_peak", "small_grids", "fusible_runs"),
    *("host_operators", "phases", "lines"),
]
# Those that a trace with communication has as well.
COMMUNICATION_TABLES = ["rank_waits", "bandwidths", "clocks"]
