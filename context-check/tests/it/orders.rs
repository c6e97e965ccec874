//! The `orders` example, whole and with each of its layers deleted.

use std::fs;
use std::path::Path;

use crate::support::{Project, Run, is_error, target_folder, types_in, workspace};

/// It has the example's sources, dependencies and build script, and the workspace's profile.
fn copy_of_the_example() -> Project {
    let (project, example) = (Project::new("orders"), workspace().join("examples/orders"));
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    for file in fs::read_dir(example.join("src")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_name().unwrap().to_str().unwrap();
        project.write(&format!("src/{name}"), &read(&file));
    }
    project.write("build.rs", &read(&example.join("build.rs")));

    let manifest = read(&example.join("Cargo.toml"));
    let lines = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
    let by_path = lines.take_while(|line| *line != "[dev-dependencies]").map(|line| {
        let name = line.split([' ', '.']).next().unwrap();
        let path = format!("path = {:?}", workspace().join(name));
        line.replace(".workspace = true", &format!(" = {{ {path} }}"))
            .replace("workspace = true", &path)
            .replace("path = \"../../context-check\"", &path)
    });
    let root = read(&workspace().join("Cargo.toml"));
    project.depend_on(&Vec::from_iter(by_path).join("\n"));
    project.append("Cargo.toml", &root[root.find("[profile.dev]").unwrap()..]);
    project
}

#[test]
fn it_passes_and_fails_without_any_one_layer() {
    let project = copy_of_the_example();
    // The example's own build script has built the dependencies there.
    let target = target_folder();
    let check = || {
        let arguments = ["context", "check", "--bins", "--message-format=json", "--target-dir"];
        Run::of(project.cargo().args(arguments).arg(target))
    };
    let whole = check();
    whole.assert(0, "Searched 1 program");
    assert!(whole.messages().is_empty(), "{}", whole.stdout);

    let source = fs::read_to_string(project.0.join("src/lib.rs")).unwrap();
    let layers = source.lines().filter(|line| line.trim().starts_with(".layer("));
    let missing = layers.map(|layer| {
        project.write("src/lib.rs", &source.replace(layer, ""));
        let run = check();
        run.assert(1, "Searched 1 program");
        let messages = run.messages();
        let errors = messages.iter().filter(|record| is_error(&record.message));
        let mut types = Vec::from_iter(errors.flat_map(|record| types_in(&record.message)));
        types.dedup();
        types.join(", ")
    });
    let missing = Vec::from_iter(missing);
    assert!(missing[0].starts_with("Owned<"), "{missing:?}");
    assert_eq!(missing[1..], ["Tenant", "User", "Deadline", "RequestId"]);
}
