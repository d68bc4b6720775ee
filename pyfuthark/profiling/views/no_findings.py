"""What to say in place of findings: what was ruled out, what was not, and where the time is."""

from pyfuthark.profiling.causes.evidence import FEWEST_SAMPLES
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.hot_lines import hottest_lines


def no_findings(data: ProfileData) -> str:
    if data.calls["failed"].any():
        return "No findings in what ran before the failure."
    ruled_out, sentences = ["copies"], []
    is_recent = data.calls["binding_ns"].any()  # formats 1 and 2 lack this, and the slow loops
    if is_recent:
        ruled_out.append("converting values")

    if data.calls["threads"].max() == 1:
        sentences.append("On one thread nothing can be idle: record on more to see how it scales.")
    else:
        ruled_out += ["uneven work", "serial code", "tasks too small or too few"]
        if data.baselines["one_thread_ns"].notna().any():
            ruled_out.append("contention")
        else:
            sentences.append(
                "Contention shows only beside a run on one thread, which `pf.diagnose` and"
                " `pyfuthark profile PROGRAM.fut` make."
            )

    hottest = hottest_lines(data, 1)
    if data.stacks["samples"].sum() < FEWEST_SAMPLES or not hottest or not hottest[0].place:
        sentences.append("There are too few samples on its lines to judge its loops.")
    else:
        ruled_out += ["reads across rows", "libm"] if is_recent else ["libm"]
        if is_recent and data.programs["c_compiler"].str.contains("clang").all():
            ruled_out.append("loops that a sum's order or a bounds check keeps scalar")
        sentences.append(
            f"The hottest line is {hottest[0].place.label}, with {hottest[0].share:.0%} of the"
            " time: to go faster, do less there."
        )
    return " ".join([f"No findings. Little is lost to: {', '.join(ruled_out)}.", *sentences])
