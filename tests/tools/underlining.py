#!/usr/bin/env python3
"""Checks that rust-analyzer underlines what `cargo context check` finds, and the compiler's errors.

`cargo-context` must be on PATH.
"""

import json
import re
import signal

import lsp
import scratch

PROGRAM = """use context_runtime::{sync_scope, with_context};
struct Tenant;
#[with_context(check = runtime)]
fn leaf(#[context] _tenant: &Tenant) {}
fn main() {
    sync_scope(Tenant, leaf);
    %s
}
"""

# What is saved on the last line of `main`, and the errors that must then be there.
STEPS = [
    ("leaf();", [("missing context `Tenant`", 4, 8)]),
    ("let _: u8 = ();", [("mismatched types", 16, 18)]),
    ("", []),
]


def errors_in(message):
    """Each error that a check has published, with its columns."""
    found = [it for it in message["params"]["diagnostics"] if it["severity"] == 1 and it["source"] == "rustc"]
    columns = lambda it: (it["range"]["start"]["character"], it["range"]["end"]["character"])
    return [(it["message"].splitlines()[0], *columns(it)) for it in found]


def main():
    signal.alarm(600)
    manual = (scratch.REPOSITORY / "docs/check.md").read_text()
    command = json.loads(re.search(r'check.overrideCommand": (\[.*\])', manual)[1])
    folder = scratch.package("underlining", {"src/main.rs": PROGRAM % ""})
    server = lsp.start(folder, {"check": {"overrideCommand": command}})
    file = folder / "src/main.rs"
    for line, expected in STEPS:
        file.write_text(PROGRAM % line)
        server.send("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})
        is_for_file = lambda it: it.get("method") == "textDocument/publishDiagnostics" and it["params"]["uri"] == file.as_uri()
        server.receive(lambda it: is_for_file(it) and errors_in(it) == expected)
        print(f"`{line}`: {expected}")
    server.stop()


if __name__ == "__main__":
    main()
