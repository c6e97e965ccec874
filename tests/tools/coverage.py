#!/usr/bin/env python3
"""Checks that llvm-cov counts each line of covered.rs the same with and without the attributes.

Needs llvm-cov and llvm-profdata of the LLVM version that `rustc -vV` names. Set LLVM_COV and
LLVM_PROFDATA if they have other names.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import scratch

ATTRIBUTE = re.compile(r"#\[(with|entry)_context.*\]")


def is_same(text, plain, annotated):
    """A wrapper shares the braces of the body that it wraps, so their lines count up to twice."""
    is_brace = re.search(r"\basync (fn|\|).*\{$|^\s*\};?$", text)
    return plain == annotated or bool(is_brace and plain and plain < (annotated or 0) <= 2 * plain)


def line_counts(folder, program):
    raw, merged = folder / f"{program}.profraw", folder / f"{program}.profdata"
    executable = folder / "target/debug" / program
    subprocess.run([executable], env={"LLVM_PROFILE_FILE": str(raw)}, check=True)
    profdata = os.environ.get("LLVM_PROFDATA", "llvm-profdata")
    subprocess.run([profdata, "merge", raw, "-o", merged], check=True)
    export = [os.environ.get("LLVM_COV", "llvm-cov"), "export", "--format=lcov", executable]
    source = folder / f"src/bin/{program}.rs"
    report = subprocess.check_output([*export, f"--instr-profile={merged}", source], text=True)
    return {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", report, re.M)}


def main():
    source = Path(__file__).with_name("covered.rs").read_text()
    programs = {"src/bin/annotated.rs": source, "src/bin/plain.rs": ATTRIBUTE.sub("", source)}
    folder = scratch.package("coverage", programs)
    environment = scratch.environment(
        folder,
        RUSTFLAGS="-Cinstrument-coverage",
        LLVM_PROFILE_FILE=str(folder / "build.profraw"),
    )
    subprocess.run(["cargo", "build", "--quiet"], cwd=folder, env=environment, check=True)

    plain, annotated = line_counts(folder, "plain"), line_counts(folder, "annotated")
    if not {0, 1, 3} <= set(plain.values()):
        sys.exit("the plain program's report lacks lines that run never, once and three times")
    differences = 0
    for number, text in enumerate(source.splitlines(), 1):
        if not is_same(text, plain.get(number), annotated.get(number)):
            differences += 1
            print(f"{number}: {plain.get(number)} became {annotated.get(number)}: {text.strip()}")
    print(f"{len(plain)} lines counted without attributes, {differences} differ with them")
    sys.exit(differences > 0)


if __name__ == "__main__":
    main()
