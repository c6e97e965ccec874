"""A throwaway package under the target folder, which depends on this checkout."""

import json
import os
import shutil
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")).resolve()


def package(name, files):
    """Writes `files`, a map from relative path to text, and returns the package's folder."""
    folder = TARGET / "tools" / name
    shutil.rmtree(folder / "src", ignore_errors=True)
    runtime = json.dumps(str(REPOSITORY / "context-runtime"))
    manifest = f"""[package]
name = "{name}"
edition = "2021"
[dependencies]
context-runtime = {{ path = {runtime}, default-features = false }}
[workspace]
[profile.dev]
debug = false
"""
    for path, text in {"Cargo.toml": manifest, **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def environment(folder, **extra):
    return {**os.environ, "CARGO_TARGET_DIR": str(folder / "target"), **extra}
