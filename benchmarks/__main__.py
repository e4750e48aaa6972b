import subprocess
import sys
import time

from benchmarks.harness import vector_extensions

ALL = (
    "service",
    "other_images",
    "footprint",
    "check_set",
    "pool",
    "learning",
    "optical",
    "formats",
    "commands",
    "replicas",
    "growth",
    "scale",
    "memory",
    "soak",
)

print("Vector extensions:", vector_extensions())
for name in ALL:
    print(f"\n== python -m benchmarks.{name}", flush=True)
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
    print(f"== {time.monotonic() - start:.0f} s", flush=True)
