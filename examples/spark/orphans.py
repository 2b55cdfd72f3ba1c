"""Runs `lakepath orphans` as Spark tasks, one for each shard, and merges their reports.

    lakepath snapshot http://localhost:8181 --warehouse demo --output /shared/snapshot.json
    spark-submit orphans.py 16 --catalog /shared/snapshot.json

Each task lists and reads only its share of the tables. No task knows any orphans: only the merge
does, which needs no storage. With `--listing`, such as an inventory, each task reads all of that
listing, and the metadata is still divided.

Every executor needs `lakepath` on its PATH, and must reach the catalog file and the storage.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark import SparkContext


def run_shard(shard: str, arguments: list[str]) -> bytes:
    command = ["lakepath", "orphans", *arguments, "--shard", shard, "--json"]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    # With 1 there is a report, of a table that could not be read, and merging says so again.
    if run.returncode != 1 or not run.stdout:
        run.check_returncode()
    return run.stdout


def main(count: int, arguments: list[str]) -> int:
    shards = [f"{index}/{count}" for index in range(1, count + 1)]
    with SparkContext(appName="lakepath orphans") as spark, tempfile.TemporaryDirectory() as folder:
        reports = spark.parallelize(shards, count).map(lambda shard: run_shard(shard, arguments)).collect()
        paths = [Path(folder, f"{index}.json") for index in range(count)]
        for path, report in zip(paths, reports, strict=True):
            path.write_bytes(report)
        return subprocess.run(["lakepath", "orphans", "--merge", *paths, "--json"], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
