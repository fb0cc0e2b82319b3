"""Lists the OpenCL devices, or compiles clpix's programs so that no later call has to."""

import argparse
import sys

import clpix
from clpix._priming import prime


def list_devices(selector: str | None) -> None:
    for index, device in enumerate(clpix.devices()):
        print(
            f"[{index}] {device.name}: {device.kind.replace('_', ' ')}, "
            f"{device.compute_units} compute units, {device.memory / 2**30:.1f} GiB, "
            f"{device.platform} {device.driver}{'' if device.supported else ', not supported'}"
        )
    print(f"clpix uses {clpix.Queue(selector).device.name}.")


def prime_cache(selector: str | None, jobs: int | None) -> None:
    print(f"Priming {clpix.Queue(selector).device.name}.", flush=True)
    compiled = []
    for outcome in prime(selector, jobs):
        compiled.append(outcome)
        if sys.stderr.isatty():
            print(f"{len(compiled)} programs", end="\r", file=sys.stderr)
    print(
        f"{sum(compiled)} programs compiled, {compiled.count(False)} in the cache already."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m clpix", description=__doc__)
    parser.add_argument(
        "command", nargs="?", choices=["devices", "prime"], default="devices"
    )
    parser.add_argument("--device", help="an index, or a part of a name")
    parser.add_argument(
        "--jobs", type=int, help="processes that compile; by default one a core"
    )
    options = parser.parse_args()
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be at least 1")
    try:
        if options.command == "prime":
            prime_cache(options.device, options.jobs)
        else:
            list_devices(options.device)
    except (RuntimeError, OSError, MemoryError) as error:
        sys.exit(f"clpix: {error}")


if __name__ == "__main__":
    main()
