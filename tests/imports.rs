//! Imports run one way, between files and between the folders that are a crate's layers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};
use syn::{UseName, UseRename, UseTree};

type Module = Vec<String>;

/// Every path in a file, with each import spelled out.
#[derive(Default)]
struct Paths {
    prefix: Module,
    found: Vec<Module>,
}

impl Visit<'_> for Paths {
    fn visit_use_tree(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => {
                self.prefix.push(step.ident.to_string());
                self.visit_use_tree(&step.tree);
                self.prefix.pop();
            }
            UseTree::Name(UseName { ident }) | UseTree::Rename(UseRename { ident, .. }) => {
                self.found.push([&self.prefix[..], &[ident.to_string()]].concat());
            }
            UseTree::Group(_) => visit::visit_use_tree(self, tree),
            UseTree::Glob(_) => self.found.push(self.prefix.clone()),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.found.push(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, inline: &syn::ItemMod) {
        let first = self.found.len();
        visit::visit_item_mod(self, inline);
        // There, `super` is the file's own module.
        for path in self.found[first..].iter_mut().filter(|path| path[0] == "super") {
            path[0] = "self".to_owned();
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// For each module, the paths that it names within the crate.
fn modules(library: &str) -> BTreeMap<Module, Vec<Module>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(library).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(&root).unwrap().with_extension("");
        let steps = name.iter().map(|step| step.to_str().unwrap().to_owned());
        let module: Module = steps.filter(|step| step != "mod").collect();
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(&fs::read_to_string(file.path()).unwrap()).unwrap());
        let resolved = paths.found.iter().filter_map(|path| match path[0].as_str() {
            // An exported macro is at the root, wherever it is defined.
            "crate" if path[1].starts_with("__") => None,
            "crate" => Some(path[1..].to_vec()),
            "self" => Some([&module, &path[1..]].concat()),
            "super" => Some([&module[..module.len() - 1], &path[1..]].concat()),
            _ => None,
        });
        (module.clone(), resolved.collect())
    };
    files.filter(|file| file.path().extension().is_some_and(|it| it == "rs")).map(read).collect()
}

fn assert_no_cycle(library: &str) {
    let modules = modules(library);
    let (mut files, mut layers) = (DiGraphMap::<_, ()>::new(), DiGraphMap::<_, ()>::new());
    for (module, paths) in &modules {
        for path in paths {
            let imported = modules.keys().rfind(|other| path.starts_with(other));
            let imported = imported
                .unwrap_or_else(|| panic!("{module:?} imports {path:?} through the crate's root"));
            files.add_edge(&module[..], &imported[..], ());
            layers.add_edge(&module[..1], &imported[..1], ());
        }
    }
    for graph in [files, layers] {
        assert!(graph.edge_count() > 10);
        let cycles: Vec<_> = tarjan_scc(&graph).into_iter().filter(|it| it.len() > 1).collect();
        assert!(cycles.is_empty(), "{cycles:?}");
    }
}

#[test]
fn in_the_macros() {
    assert_no_cycle("context-macros");
}

#[test]
fn in_the_runtime() {
    assert_no_cycle("context-runtime");
}
