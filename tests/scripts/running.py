import json
import os
import subprocess
import sys


def run_script(script, out, *arguments):
    """Its exit status, and the last row of each name in each table."""
    command = [sys.executable, script, *arguments, "--out", out]
    alone = os.environ | {"OMP_NUM_THREADS": "1"}  # threads add gradients up in any order, so their runs differ
    finished = subprocess.run(command, capture_output=True, text=True, check=False, cwd=out.parent, env=alone)
    print(finished.stdout, finished.stderr)
    tables = {}
    for row in map(json.loads, (out / "results.jsonl").read_text().splitlines()):
        tables.setdefault(row["table"], {})[row["name"]] = row
    return finished.returncode, tables
