#!/usr/bin/env python3
"""Checks that rust-analyzer completes half-typed code in annotated bodies."""

import signal
import sys

import lsp
import scratch

PRELUDE = """use context_runtime::{context, entry_context, with_context};
pub struct Request { pub request_field: u64 }
pub struct Order { pub order_field: u64 }
fn apply(work: impl Fn(&Order) -> u64) -> u64 { todo!() }
"""
WITH = "#[with_context(Request)]"
ENTRY = "#[entry_context(init = Request { request_field: 1 })]"

# `$` is the cursor. Each also runs with no attribute, to tell our faults from the editor's.
BODIES = {
    "at the end": ("order.$", "order_field"),
    "half a name": ("let n = order.ord$", "order_field"),
    "before a statement": ("order.$\n let n = 1;", "order_field"),
    "beside a closure": ("apply(|it| it.order_field.pow(2));\n order.$", "order_field"),
    "unfinished let": ("let f = || drop(1);\n let n = order.$\n let m = 1;", "order_field"),
    "closure argument": ("apply(|it| it.$);", "order_field"),
    "closure block": ("apply(|it| { let n = 1; it.$ });", "order_field"),
    "stored closure": ("let f = move || { order.$ };", "order_field"),
    "iterator chain": ("[order].iter().map(|it| it.$).count();", "order_field"),
    "after a chain": ("[order].into_iter().find(|it| it.order_field > 1).$", "unwrap"),
    "closure's result": ("let f = || order.order_field.pow(2); f().$", "abs_diff"),
    "async block": ("let f = async move { order.$ };", "order_field"),
    "spawned closure": ("std::thread::spawn(move || { order.$ });", "order_field"),
    "macro argument": ("assert!(apply(|it| it.$) > 1);", "order_field"),
    "local's name": ("let local_name = 1; apply(|it| loc$);", "local_name"),
    "context!": ("context!(Request).$", "request_field"),
}
PARAMETER_BODIES = {
    "parameter": "request.$",
    "parameter before a statement": "request.$\n let n = 1;",
    "parameter in a closure": "apply(|_| request.$);",
}


def cases():
    for keyword in ("fn", "async fn"):
        for name, (body, expected) in BODIES.items():
            function = f"{keyword} work(order: Order) {{\n {body}\n}}"
            yield f"no attribute, {keyword}, {name}", function, expected
            yield f"{keyword}, {name}", f"{WITH}\n{function}", expected
            yield f"entry {keyword}, {name}", f"{ENTRY}\n{function}", expected
        for name, body in PARAMETER_BODIES.items():
            function = f"{keyword} work(#[context] request: &Request) {{\n {body}\n}}"
            yield f"{keyword}, {name}", f"#[with_context]\n{function}", "request_field"
        method = f"{keyword} work(&self) {{\n self.$\n}}"
        yield f"{keyword}, in a block", f"{WITH}\nimpl Order {{ {method} }}", "order_field"
        declared = f"{WITH}\ntrait Work {{ {keyword} work(&self); }}"
        implemented = f"{WITH}\nimpl Work for Order {{ {method} }}"
        yield f"{keyword}, in a trait's impl", f"{declared}\n{implemented}", "order_field"
    # The last of these fails if the attribute is not expanded at all.
    callee = "#[with_context]\nasync fn load(#[context] request: &Request) -> Order { todo!() }"
    caller = f"{callee}\n{WITH}\nasync fn work() {{\n %s\n}}"
    yield "awaited call", caller % "load().await.$", "order_field"
    yield "signature", caller % "loa$", "fn() -> impl Future<Output = Order>"


def complete(server, uri, version, text):
    before = text[: text.index("$")].split("\n")
    change = {"text": text.replace("$", "")}
    document = {"uri": uri, "version": version}
    server.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
    position = {"line": len(before) - 1, "character": len(before[-1])}
    result = server.request("textDocument/completion", {"textDocument": document, "position": position})
    items = (result or {}).get("items", [])
    return {item[key] for item in items for key in ("label", "filterText", "detail") if key in item}


def main():
    signal.alarm(900)
    folder = scratch.package("completion", {"src/lib.rs": PRELUDE})
    server = lsp.start(folder, {"checkOnSave": False})
    uri = (folder / "src/lib.rs").as_uri()
    document = {"uri": uri, "languageId": "rust", "version": 0, "text": PRELUDE}
    server.send("textDocument/didOpen", {"textDocument": document})
    failures = 0
    for version, (name, text, expected) in enumerate(cases(), 1):
        offered = complete(server, uri, version, PRELUDE + text)
        if expected not in offered:
            failures += 1
            print(f"{name}: `{expected}` is not among {len(offered)} completions")
    server.stop()
    print(f"{version} cases, {failures} failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
