"""Time and peak memory of the file commands, start-up included. It writes 1 GB to a temporary folder.

python -m benchmarks.files
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

N_TASKS, VOTES_PER_TASK = 50_000, 3
REPEATS = 5  # Of the quick commands, of which the median counts


def write_export(path: Path, n_tasks: int, text_bytes: int) -> Path:
    rng = random.Random(0)
    with path.open("w") as file:
        for task in range(n_tasks):
            values = [{"choices": ["ab"[(task + (rng.random() < 0.2)) % 2]]} for _ in range(VOTES_PER_TASK)]
            annotations = [
                {"completed_by": who, "result": [{"from_name": "q", "to_name": "t", "type": "choices", "value": value}]}
                for who, value in zip(rng.sample(range(1, 21), VOTES_PER_TASK), values, strict=True)
            ]
            record = {"id": task, "annotations": annotations, "data": {"text": "word " * (text_bytes // 5)}}
            file.write(("," if task else "[") + json.dumps(record))
        file.write("]")
    return path


def run(title: str, repeats: int, *arguments: str | Path) -> None:
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "relabel_backend", *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{title} failed.")
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    seconds, cpu, megabytes = sorted(runs)[repeats // 2]
    print(f"{title}: {seconds:.2f} s ({cpu:.2f} s of CPU), {megabytes:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.json"
        run("--help", REPEATS, "--help")
        run("1,002 votes", REPEATS, "aggregate", write_export(path, 334, 200))
        for text_bytes in (200, 21_000):
            size = write_export(path, N_TASKS, text_bytes).stat().st_size
            run(f"{N_TASKS * VOTES_PER_TASK:,} votes in {size / 1e6:,.0f} MB", 1, "aggregate", path)


if __name__ == "__main__":
    main()
