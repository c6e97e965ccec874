//! The command line.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};

/// An option that goes on to cargo: its name, letter, value's name and help.
type CargoOption = (&'static str, Option<char>, Option<&'static str>, &'static str);

const PACKAGES: &[CargoOption] = &[
    ("package", Some('p'), Some("SPEC"), "Check this package"),
    ("workspace", None, None, "Check all packages in the workspace"),
    ("exclude", None, Some("SPEC"), "Leave this package out"),
];

const TARGETS: &[CargoOption] = &[
    ("lib", None, None, "Build the library, which is checked through the other targets"),
    ("bins", None, None, "Check all binaries"),
    ("bin", None, Some("NAME"), "Check this binary"),
    ("examples", None, None, "Check all examples"),
    ("example", None, Some("NAME"), "Check this example"),
    ("tests", None, None, "Check all unit and integration tests"),
    ("test", None, Some("NAME"), "Check this integration test"),
    ("benches", None, None, "Check all benchmarks"),
    ("bench", None, Some("NAME"), "Check this benchmark"),
    ("all-targets", None, None, "Check all of these [default]"),
];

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

const SECTIONS: [(&str, &[CargoOption]); 5] = [
    ("Package Selection", PACKAGES),
    ("Target Selection", TARGETS),
    ("Feature Selection", FEATURES),
    ("Compilation Options", COMPILATION),
    ("Project Options", PROJECT),
];

#[derive(Debug)]
pub struct Options {
    /// One of cargo's JSON formats, or `None` for people.
    pub json_format: Option<String>,
    pub denies_undecided: bool,
    pub is_quiet: bool,
    pub color: Option<String>,
    pub target: Option<String>,
    pub target_dir: Option<PathBuf>,
    /// For every cargo command, and for the build alone.
    pub for_project: Vec<String>,
    pub for_build: Vec<String>,
}

impl Options {
    pub fn parse() -> Self {
        let matches = command().get_matches();
        let check = matches
            .subcommand_matches("context")
            .and_then(|context| context.subcommand_matches("check"));
        let matches = check.expect("both subcommands are required");
        let text = |name| matches.get_one::<String>(name).cloned();
        let mut for_build: Vec<String> = [PACKAGES, TARGETS, FEATURES, COMPILATION]
            .iter()
            .flat_map(|section| given(matches, section))
            .collect();
        for_build.extend(given(matches, TARGETS).is_empty().then(|| "--all-targets".to_owned()));
        Self {
            json_format: text("message-format").filter(|format| format != "human"),
            denies_undecided: matches.get_flag("deny-undecided"),
            is_quiet: matches.get_count("quiet") > 0,
            color: text("color"),
            target: text("target"),
            target_dir: text("target-dir").map(PathBuf::from),
            for_project: given(matches, PROJECT),
            for_build,
        }
    }
}

fn command() -> Command {
    let formats = ["human", "json", "json-diagnostic-short", "json-diagnostic-rendered-ansi"];
    let own = [
        Arg::new("deny-undecided")
            .action(ArgAction::SetTrue)
            .help("Make errors of the warnings about what can't be decided"),
        Arg::new("message-format")
            .value_name("FORMAT")
            .value_parser(formats)
            .help("Print for people, or cargo's JSON records"),
        Arg::new("target").value_name("TRIPLE").help("Check the code for this platform"),
        Arg::new("target-dir")
            .value_name("DIRECTORY")
            .help("The folder that holds the command's own, `context`"),
    ];
    let of_cargo = SECTIONS.iter().flat_map(|(heading, options)| {
        options.iter().map(move |&(name, letter, value, help)| {
            let action = if value.is_some() { ArgAction::Append } else { ArgAction::Count };
            Arg::new(name)
                .short(letter)
                .value_name(value)
                .action(action)
                .help(help)
                .help_heading(*heading)
        })
    });
    let arguments = own
        .into_iter()
        .chain(of_cargo)
        .map(|argument| argument.clone().long(argument.get_id().clone()));
    let check = Command::new("check")
        .about("Find the reads that a program can reach without their context")
        .args(arguments);
    let context = Command::new("context")
        .about("Tools for context-runtime")
        .version(env!("CARGO_PKG_VERSION"));
    let context = context.subcommand(check).subcommand_required(true).arg_required_else_help(true);
    Command::new("cargo").bin_name("cargo").subcommand(context).subcommand_required(true)
}

/// The options of this section that were given, as cargo takes them.
fn given(matches: &ArgMatches, section: &[CargoOption]) -> Vec<String> {
    let each = section.iter().flat_map(|&(name, _, value, _)| match value {
        Some(_) => matches
            .get_many::<String>(name)
            .into_iter()
            .flatten()
            .map(|value| format!("--{name}={value}"))
            .collect(),
        None => vec![format!("--{name}"); matches.get_count(name).into()],
    });
    each.collect()
}
