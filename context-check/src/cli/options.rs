//! The command line.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::build::{Programs, Selection};

/// An option that goes on to cargo: its name, letter, value's name and help.
type CargoOption = (&'static str, Option<char>, Option<&'static str>, &'static str);

const PACKAGES: &[CargoOption] = &[
    ("package", Some('p'), Some("SPEC"), "Check this package"),
    ("workspace", None, None, "Check all packages in the workspace"),
    ("exclude", None, Some("SPEC"), "Leave this package out"),
];

/// The targets that are built without the dev-dependencies.
const BINARIES: &[CargoOption] = &[
    ("lib", None, None, "Build the library, which is checked through the other targets"),
    ("bins", None, None, "Check all binaries"),
    ("bin", None, Some("NAME"), "Check this binary"),
];

const FOR_DEVELOPMENT: &[CargoOption] = &[
    ("examples", None, None, "Check all examples"),
    ("example", None, Some("NAME"), "Check this example"),
    ("tests", None, None, "Check all unit and integration tests"),
    ("test", None, Some("NAME"), "Check this integration test"),
    ("benches", None, None, "Check all benchmarks"),
    ("bench", None, Some("NAME"), "Check this benchmark"),
];

const ALL_TARGETS: &[CargoOption] = &[("all-targets", None, None, "Check all of these [default]")];

const FEATURES: &[CargoOption] = &[
    ("features", Some('F'), Some("FEATURES"), "Turn these features on"),
    ("all-features", None, None, "Turn all features on"),
    ("no-default-features", None, None, "Leave the default features off"),
];

const COMPILATION: &[CargoOption] = &[
    ("release", Some('r'), None, "Check the code of a release build"),
    ("profile", None, Some("NAME"), "Check the code of this profile"),
    ("jobs", Some('j'), Some("N"), "Number of parallel jobs"),
    ("keep-going", None, None, "Build as much as possible after an error"),
    ("ignore-rust-version", None, None, "Ignore the packages' `rust-version`"),
    ("quiet", Some('q'), None, "Show no progress"),
    ("verbose", Some('v'), None, "Show cargo's commands"),
];

/// `cargo metadata` takes these too.
const PROJECT: &[CargoOption] = &[
    ("manifest-path", None, Some("PATH"), "Path to Cargo.toml"),
    ("config", None, Some("KEY=VALUE|PATH"), "Override a configuration value"),
    ("color", None, Some("WHEN"), "Colouring: auto, always or never"),
    ("locked", None, None, "Leave Cargo.lock as it is"),
    ("offline", None, None, "Don't use the network"),
    ("frozen", None, None, "Both of those"),
];

const SECTIONS: [(&str, &[CargoOption]); 7] = [
    ("Package Selection", PACKAGES),
    ("Target Selection", BINARIES),
    ("Target Selection", FOR_DEVELOPMENT),
    ("Target Selection", ALL_TARGETS),
    ("Feature Selection", FEATURES),
    ("Compilation Options", COMPILATION),
    ("Project Options", PROJECT),
];

#[derive(Debug)]
pub enum Action {
    Check(Options),
    Map(Options, MapOptions),
    Init(InitOptions),
}

#[derive(Debug)]
pub struct Options {
    /// One of cargo's JSON formats, or `None` for people.
    pub json_format: Option<String>,
    pub denies_undecided: bool,
    pub is_quiet: bool,
    pub color: Option<String>,
    pub target: Option<String>,
    pub target_dir: Option<PathBuf>,
    /// The values of `--config`.
    pub configs: Vec<String>,
    /// For every cargo command.
    pub for_project: Vec<String>,
    pub selections: Vec<Selection>,
}

#[derive(Debug)]
pub struct MapOptions {
    pub is_mermaid: bool,
    /// Only the entries that read this type.
    pub reads: Option<String>,
}

#[derive(Debug)]
pub struct InitOptions {
    pub is_quiet: bool,
    pub packages: Vec<String>,
    pub for_project: Vec<String>,
}

impl Action {
    pub fn parse() -> Self {
        let matches = command().get_matches();
        let context = matches.subcommand_matches("context");
        match context.and_then(ArgMatches::subcommand).expect("both subcommands are required") {
            ("init", matches) => Self::Init(InitOptions {
                is_quiet: matches.get_flag("quiet"),
                packages: values(matches, "package"),
                for_project: given(matches, PROJECT),
            }),
            ("map", matches) => {
                let reads = matches.get_one("reads").cloned();
                Self::Map(
                    Options::new(matches),
                    MapOptions { is_mermaid: matches.get_flag("mermaid"), reads },
                )
            }
            (_, matches) => Self::Check(Options::new(matches)),
        }
    }
}

impl Options {
    fn new(matches: &ArgMatches) -> Self {
        // `map` has fewer options than `check`.
        let text = |name| matches.try_get_one::<String>(name).ok().flatten().cloned();
        let json_format = text("message-format").filter(|format| format != "human");
        let format = json_format.as_deref().unwrap_or("json-diagnostic-rendered-ansi");
        Self {
            denies_undecided: matches!(matches.try_get_one("deny-undecided"), Ok(Some(true))),
            is_quiet: matches.get_count("quiet") > 0,
            color: text("color"),
            target: text("target"),
            target_dir: text("target-dir").map(PathBuf::from),
            configs: values(matches, "config"),
            for_project: given(matches, PROJECT),
            selections: selections(matches, format),
            json_format,
        }
    }
}

fn selections(matches: &ArgMatches, format: &str) -> Vec<Selection> {
    let sections = [PROJECT, PACKAGES, FEATURES, COMPILATION].into_iter();
    let mut common = Vec::from_iter(sections.flat_map(|section| given(matches, section)));
    common.push(format!("--message-format={format}"));

    let (binaries, others) = (given(matches, BINARIES), given(matches, FOR_DEVELOPMENT));
    let wants_all =
        matches.get_count("all-targets") > 0 || binaries.is_empty() && others.is_empty();
    let targets = if wants_all {
        // Cargo's default is the library and the binaries.
        [Some(Vec::new()), Some(["--tests", "--examples", "--benches"].map(String::from).into())]
    } else {
        [binaries, others].map(|options| Some(options).filter(|it| !it.is_empty()))
    };
    let each = [Programs::Binaries, Programs::ForDevelopment].into_iter().zip(targets);
    each.filter_map(|(programs, targets)| {
        Some(Selection { programs, options: [common.clone(), targets?].concat() })
    })
    .collect()
}

fn command() -> Command {
    let formats = ["human", "json", "json-diagnostic-short", "json-diagnostic-rendered-ansi"];
    let check = Command::new("check")
        .about("Find the reads that a program can reach without their context")
        .arg(flag("deny-undecided", "Make errors of the warnings about what can't be decided"))
        .arg(
            option("message-format", "FORMAT", "Print for people, or cargo's JSON records")
                .value_parser(formats),
        );
    let map = Command::new("map")
        .about("Show what each route, task and test has, where it was installed, and what it reads")
        .arg(flag("mermaid", "Print a Mermaid diagram in place of the table"))
        .arg(option("reads", "TYPE", "Show only what reads this type"));
    let init = Command::new("init")
        .about("Make `cargo build` run the check, by adding a dependency and a build script")
        .arg(
            option("package", "NAME", "Set up this package [default: each that uses context]")
                .short('p')
                .action(ArgAction::Append),
        )
        .arg(flag("quiet", "Don't say what was changed").short('q'))
        .args(PROJECT.iter().map(for_cargo));
    let context = Command::new("context")
        .about("Tools for context-runtime")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands([with_build_options(check), with_build_options(map), init])
        .subcommand_required(true)
        .arg_required_else_help(true);
    Command::new("cargo").bin_name("cargo").subcommand(context).subcommand_required(true)
}

fn with_build_options(command: Command) -> Command {
    let of_cargo = SECTIONS.iter().flat_map(|(heading, options)| {
        options.iter().map(|option| for_cargo(option).help_heading(*heading))
    });
    command
        .arg(option("target", "TRIPLE", "Check the code for this platform"))
        .arg(option("target-dir", "DIRECTORY", "The folder that holds the check's own, `context`"))
        .args(of_cargo)
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).value_name(value)
}

fn for_cargo(&(name, letter, value, help): &CargoOption) -> Arg {
    let action = if value.is_some() { ArgAction::Append } else { ArgAction::Count };
    Arg::new(name).long(name).short(letter).value_name(value).action(action).help(help)
}

fn values(matches: &ArgMatches, name: &str) -> Vec<String> {
    matches.get_many::<String>(name).into_iter().flatten().cloned().collect()
}

/// The options of this section that were given, as cargo takes them.
fn given(matches: &ArgMatches, section: &[CargoOption]) -> Vec<String> {
    let each = section.iter().flat_map(|&(name, _, value, _)| match value {
        Some(_) => values(matches, name).iter().map(|value| format!("--{name}={value}")).collect(),
        None => vec![format!("--{name}"); matches.get_count(name).into()],
    });
    each.collect()
}
