import argparse
import os
import platform
from importlib import import_module

PARTS = (
    "beside_jax",
    "scaling",
    "library",
    "page",
    "finished",
    "lesson_pictures",
    "large",
    "loads",
    "lessons",
    "classroom",
)

parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Run the benchmarks, or only some.")
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--seed", type=int, default=0, help="draws other problems and sizes")
args = parser.parse_args()
if unknown := set(args.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")

print(
    f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores"
)
for part in args.parts or PARTS:
    module = import_module(f"benchmarks.{part}")
    print(f"\n{module.__doc__.splitlines()[0]}\n", flush=True)
    module.main(args.seed)
