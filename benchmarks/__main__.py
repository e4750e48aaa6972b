import subprocess
import sys

ALL = (
    "service",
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

for name in ALL:
    print(f"\n== python -m benchmarks.{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
