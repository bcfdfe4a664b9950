#!/usr/bin/env python3
"""Fills fuzz/corpus from the conformance cases: seed.py SPIRV_SHRINK CONFORMANCE_DIR"""

import base64
import functools
import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
# Longer sequences slow the fuzzer more than they teach it.
LARGEST_SEQUENCE = 12_000


@functools.cache
def empty_bundle(shader, facts):
    """A sequence followed by these bytes is a bundle, since protobuf messages merge."""
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in [("empty", b""), ("original.spv", shader), ("original.facts", facts.encode())]:
            Path(folder, name).write_bytes(contents)
        replay = [program, "replay", "empty", "--no-validate", "-o", "out", "--applied", "bundle"]
        subprocess.run(replay, cwd=folder, check=True, capture_output=True)
        return Path(folder, "bundle").read_bytes()


def add(name, shader, facts, sequence):
    bundle = sequence + empty_bundle(shader, facts)
    for target, contents in [("interpreter", shader), ("module", shader), ("replay", bundle)]:
        (CORPUS / target).mkdir(parents=True, exist_ok=True)
        (CORPUS / target / name).write_bytes(contents)


if len(sys.argv) != 3:
    sys.exit(__doc__)
program, cases = (Path(argument).resolve() for argument in sys.argv[1:])

for number, probe in enumerate(map(json.loads, lzma.open(cases / "probes.jsonl.xz"))):
    shader, sequence = (base64.b64decode(probe[key]) for key in ["module", "sequence"])
    add(f"{probe['kind']}-{number}", shader, json.dumps(probe["facts"]), sequence)

for case in map(json.loads, open(cases / "replays.jsonl")):
    sequence = (cases / "sequences" / f"{case['sequence']}.transformations").read_bytes()
    shader = cases / "shaders" / f"{case['shader']}.spv"
    if len(sequence) <= LARGEST_SEQUENCE:
        add(case["sequence"], shader.read_bytes(), shader.with_suffix(".facts").read_text(), sequence)
