//! The engine on small pieces of IR, with a model of two functions in place of the runtime.
//!
//! `read` requires a tenant, and `install` adds one for the rest of its caller. Each program calls
//! `reader` or `idle` through a pointer, and the test is whether a read misses. A function whose name
//! starts with `lib_` is a library's.

use super::limits::Limits;
use super::{Action, Container, Frame, Models, Trace, Visit, dump, search_within};
use crate::domain::{
    Allocation, Base, Object, Pointer, Presence, Record, Token, Type, Types, Value,
};
use crate::graph::{
    CallType, FunctionId, Graph, Hints, Libraries, Pointee, Program, Shape, Weight,
};
use crate::ir::{Module, Symbol};

const PRELUDE: &str = "
fn read() {\n ret void\n}
fn install() {\n ret void\n}
fn share() {\n ret void\n}
fn reader() {\n call void @read()\n ret void\n}
fn idle() {\n ret void\n}
fn bare(ptr %f) {\n call void %f() KCFI\n ret void\n}
fn covered(ptr %f) {\n call void @install()\n call void %f() KCFI\n ret void\n}
";

struct Toy<'a>(&'a Program<'a>);

fn tenant() -> Type {
    "Tenant".to_owned().into()
}

impl Hints for Toy<'_> {
    fn shape(&self, function: FunctionId) -> Shape {
        let reads = self.0.name(function).short == "read";
        Shape { weight: if reads { Weight::Reads } else { Weight::None }, ..Shape::default() }
    }

    fn is_called_at_once(&self, _: FunctionId, _: &Pointee) -> bool {
        false
    }

    fn is_users(&self, function: FunctionId) -> bool {
        !self.0.name(function).short.starts_with("lib_")
    }

    fn acts_for_caller(&self, _: FunctionId) -> bool {
        false
    }

    fn call_type(&self, _: &Pointee, function: FunctionId) -> CallType {
        let is_future = self.0.name(function).short.ends_with("future");
        if is_future { CallType::Polled } else { CallType::Specific }
    }
}

impl Models for Toy<'_> {
    fn call(&self, frame: &mut Frame<'_, '_>, function: FunctionId, _: &[Value]) -> Option<Record> {
        let (site, ty) = (frame.origin(), tenant());
        match self.0.name(function).short {
            "read" => {
                let presence = frame.context().presence_of(ty);
                frame.note(Action::Read { ty, presence, is_required: true });
            }
            "install" => frame.install(&Types::of([ty]), site),
            "share" => {
                let object = Object::new(
                    Allocation::Heap { site, maker: function, header: 0, is_private: false },
                    Record::EMPTY,
                );
                return Some(Record::of_words(&[Pointer::to(Base::Shared(object)).into()]));
            }
            _ => return None,
        }
        Some(Record::EMPTY)
    }

    fn container(&self, _: FunctionId) -> Option<Container> {
        None
    }

    fn is_users_crate(&self, _: &str) -> bool {
        true
    }

    fn is_followed_by_value(&self, _: &str) -> bool {
        false
    }

    fn remembers_origin(&self, _: &str) -> bool {
        false
    }

    fn may_mean(&self, _: &Visit, _: Token, _: FunctionId) -> bool {
        true
    }

    fn describes_error(&self, _: FunctionId) -> bool {
        false
    }

    fn returns_error(&self, _: FunctionId) -> bool {
        false
    }

    fn run_unused(&self, _: &mut Frame<'_, '_>, _: Token) {}

    fn hidden_roots(&self, _: &Graph<'_>) -> Vec<FunctionId> {
        Vec::new()
    }
}

/// Spells `text` as rustc would. Each function has one type, and each `@name` is mangled.
fn ir(text: &str) -> String {
    let each = text.lines().map(|line| match (line.trim().strip_prefix("fn "), line.trim()) {
        (Some(header), _) => {
            let (name, rest) = header.split_once('(').unwrap();
            format!(
                "; {name}\ndefine void @{name}({} !kcfi_type !0 {{\nstart:",
                rest.trim_end_matches(" {")
            )
        }
        (None, line) if line == "}" || line.ends_with(':') || line.is_empty() => line.to_owned(),
        (None, line) => format!("  {}", line.replace("KCFI", "[ \"kcfi\"(i32 7) ]")),
    });
    format!("\n{}\n\n!0 = !{{i32 7}}\n", Vec::from_iter(each).join("\n").replace('@', "@_R"))
}

fn searched<R>(text: &str, runs: usize, look: impl FnOnce(&Program<'_>, &Trace) -> R) -> R {
    let (modules, libraries) =
        ([Module::from_text(&ir(&format!("{PRELUDE}{text}")))], Libraries::default());
    let program = Program::link(&libraries, &modules);
    let roots = [program.find(Symbol::of("_Rmain")).unwrap()];
    let graph = Graph::build(&program, &roots, &Toy(&program));
    let trace = search_within(&graph, &Toy(&program), &roots, Limits::of_runs(runs));
    let seen = look(&program, &trace);
    modules[0].remove_file();
    seen
}

/// The worst that any read finds.
fn verdict(text: &str) -> Presence {
    searched(text, 100_000, |_, trace| {
        assert_eq!(trace.gave_up, None);
        let reads = trace.steps().filter_map(|(_, event)| match event.action {
            Action::Read { presence, .. } => Some(presence),
            _ => None,
        });
        reads.min().expect("the read is reached")
    })
}

/// `FIRST` must be run with the tenant and `SECOND` without, and the two must not be confused.
fn assert_told_apart(text: &str) {
    let with = |first, second| verdict(&text.replace("FIRST", first).replace("SECOND", second));
    assert_eq!(
        (with("@reader", "@idle"), with("@idle", "@reader")),
        (Presence::Present, Presence::Absent)
    );
}

const RUN_FIELDS: &str = "
fn run(ptr %pair) {
 %first = load ptr, ptr %pair
 %at = getelementptr inbounds i8, ptr %pair, i64 8
 %second = load ptr, ptr %at
 call void @covered(ptr %first)
 call void @bare(ptr %second)
 ret void
}
fn fill(ptr %pair) {
 store ptr FIRST, ptr %pair
 %at = getelementptr inbounds i8, ptr %pair, i64 8
 store ptr SECOND, ptr %at
 ret void
}
";

#[test]
fn the_fields_of_a_struct_stay_apart_across_calls() {
    assert_told_apart(&format!(
        "{RUN_FIELDS}fn main() {{
         %pair = alloca [16 x i8]
         call void @fill(ptr %pair)
         call void @run(ptr %pair)
         ret void
        }}"
    ));
}

#[test]
fn the_parameters_of_an_async_function_stay_apart() {
    assert_told_apart(&format!(
        "{RUN_FIELDS}fn poll(ptr %state) {{
         %at = getelementptr inbounds i8, ptr %state, i64 16
         %tag = load i8, ptr %at
         switch i8 %tag, label %again [
           i8 0, label %first
         ]
        first:
         call void @run(ptr %state)
         ret void
        again:
         call void @panic_const_async_fn_resumed()
         call void @reader()
         unreachable
        }}
        fn main() {{
         %future = alloca [24 x i8]
         call void @fill(ptr %future)
         call void @poll(ptr %future)
         ret void
        }}"
    ));
}

#[test]
fn shared_objects_stay_apart_by_where_they_were_made_and_a_late_write_is_seen() {
    assert_told_apart(
        "fn main() {
         %one = call ptr @share(), !dbg !1
         %other = call ptr @share(), !dbg !2
         %first = load ptr, ptr %one
         %second = load ptr, ptr %other
         call void @covered(ptr %first)
         call void @bare(ptr %second)
         store ptr FIRST, ptr %one
         store ptr SECOND, ptr %other
         ret void
        }",
    );
}

#[test]
fn a_value_that_is_out_of_sight_is_found_by_its_type() {
    let text = "fn main() {
         call void @covered(ptr @reader)
         %unknown = call ptr @precompiled()
         call void @bare(ptr %unknown)
         ret void
        }";
    assert_eq!(verdict(text), Presence::Absent);
}

#[test]
fn code_that_is_never_seen_to_be_called_is_in_doubt() {
    let text = "fn main() {\n call void @precompiled(ptr @reader)\n call void @bare(ptr @idle)\n ret void\n}";
    assert_eq!(verdict(text), Presence::Unknown);
}

#[test]
fn every_list_of_arguments_gets_its_own_visit() {
    let idlers: String = (0..20).map(|n| format!("fn idle{n}() {{\n ret void\n}}\n")).collect();
    let calls: String = (0..20).map(|n| format!(" call void @bare(ptr @idle{n})\n")).collect();
    let text = format!("{idlers}fn main() {{\n{calls} call void @bare(ptr @reader)\n ret void\n}}");
    assert_eq!(verdict(&text), Presence::Absent);
}

#[test]
fn a_value_is_followed_through_any_number_of_shared_objects() {
    let objects: String =
        (0..=30).map(|n| format!(" %o{n} = call ptr @share(), !dbg !{n}\n")).collect();
    // Each moves the value on before it has got there, so each takes a pass of its own.
    let moves: String = (0..30)
        .rev()
        .map(|n| format!(" %v{n} = load ptr, ptr %o{n}\n store ptr %v{n}, ptr %o{}\n", n + 1))
        .collect();
    assert_told_apart(&format!(
        "fn main() {{\n{objects} %last = load ptr, ptr %o30\n call void @bare(ptr %last)\n{moves}
         store ptr SECOND, ptr %o0\n call void @covered(ptr FIRST)\n ret void\n}}"
    ));
}

#[test]
fn a_loop_that_is_widened_keeps_what_it_moves() {
    let variables: String = (0..=12).map(|n| format!(" %x{n} = alloca [8 x i8]\n")).collect();
    let moves: String = (0..12)
        .rev()
        .map(|n| format!(" %v{n} = load ptr, ptr %x{n}\n store ptr %v{n}, ptr %x{}\n", n + 1))
        .collect();
    assert_told_apart(&format!(
        "fn main() {{\n{variables} store ptr SECOND, ptr %x0\n call void @covered(ptr FIRST)
         br label %again\nagain:\n %last = load ptr, ptr %x12\n call void @bare(ptr %last)\n{moves} br label %again\n}}"
    ));
}

#[test]
fn a_loop_that_does_not_settle_is_reported() {
    let variables: String = (0..=60).map(|n| format!(" %x{n} = alloca [8 x i8]\n")).collect();
    let moves: String = (0..60)
        .rev()
        .map(|n| format!(" %v{n} = load ptr, ptr %x{n}\n store ptr %v{n}, ptr %x{}\n", n + 1))
        .collect();
    let text = format!(
        "fn main() {{\n{variables} store ptr @reader, ptr %x0\n call void @reader()\n br label %again\nagain:\n{moves} br label %again\n}}"
    );
    assert!(searched(&text, 100_000, |_, trace| trace.gave_up.is_some()));
}

#[test]
fn a_recursion_that_builds_on_its_argument_ends_and_keeps_it() {
    let text = "fn nest(ptr %list) {
         %node = alloca [8 x i8]
         store ptr %list, ptr %node
         call void @nest(ptr %node)
         call void @bare(ptr %list)
         ret void
        }
        fn main() {\n call void @nest(ptr @reader)\n ret void\n}";
    assert_eq!(verdict(text), Presence::Absent);
}

#[test]
fn more_pieces_of_memory_than_are_copied_are_flattened() {
    let chain: String = (0..40)
        .map(|n| format!(" %x{} = alloca [8 x i8]\n store ptr %x{n}, ptr %x{0}\n", n + 1))
        .collect();
    assert_told_apart(&format!(
        "fn main() {{\n %x0 = alloca [8 x i8]\n store ptr SECOND, ptr %x0\n{chain}
         call void @bare(ptr %x40)\n call void @covered(ptr FIRST)\n ret void\n}}"
    ));
}

/// A library that calls its argument beneath `depth` functions, each of which first calls `width` others.
fn library(depth: usize, width: usize) -> String {
    let poll = "call void %f() KCFI\n ret void\n}\n";
    let side =
        |n| String::from_iter((0..width).map(|at| format!(" call void @lib_{n}_{at}(ptr %f)\n")));
    let chain = (0..depth).map(|n| {
        let others = String::from_iter((0..width).map(|at| {
            format!(
                "fn lib_{n}_{at}(ptr %f) {{\n br label %end\nnever:\n {}",
                poll.replace("}", "end:\n ret void\n}")
            )
        }));
        format!(
            "{others}fn lib_{n}(ptr %f) {{\n{} call void @lib_{}(ptr %f)\n ret void\n}}\n",
            side(n),
            n + 1
        )
    });
    let future =
        "fn future() {\n call void @read()\n ret void\n}\nfn lib_future() {\n ret void\n}\n";
    format!("{future}{}fn lib_{depth}(ptr %f) {{\n {poll}", String::from_iter(chain))
}

#[test]
fn a_library_that_polls_futures_is_searched_only_when_it_is_given_the_users() {
    let with = |given| {
        let calls = format!("call void @covered(ptr @future)\n call void @lib_0(ptr {given})");
        format!("{}fn main() {{\n {calls}\n ret void\n}}", library(30, 0))
    };
    assert_eq!(verdict(&with("@future")), Presence::Absent);
    assert_eq!(verdict(&with("@lib_future")), Presence::Present);
    assert!(searched(&with("@lib_future"), 100_000, |_, trace| trace.visits.len() < 10));
}

#[test]
fn a_future_that_is_given_to_a_library_too_large_to_search_is_in_doubt() {
    let main = "fn main() {\n call void @covered(ptr @future)\n call void @lib_0(ptr @future)\n ret void\n}";
    assert_eq!(verdict(&format!("{}{main}", library(10, 5))), Presence::Absent);
    assert_eq!(verdict(&format!("{}{main}", library(10, 50))), Presence::Unknown);
}

#[test]
fn more_inputs_than_are_kept_apart_are_joined() {
    let idlers: String = (0..300).map(|n| format!("fn idle{n}() {{\n ret void\n}}\n")).collect();
    let calls: String = (0..300).map(|n| format!(" call void @bare(ptr @idle{n})\n")).collect();
    let last = "call void @covered(ptr FIRST)\n call void @bare(ptr SECOND)";
    assert_told_apart(&format!("{idlers}fn main() {{\n{calls} {last}\n ret void\n}}"));
}

#[test]
fn to_run_out_of_visits_is_reported() {
    let text = "fn main() {\n call void @covered(ptr @reader)\n ret void\n}";
    assert!(searched(text, 2, |_, trace| trace.gave_up.is_some()));
}

#[test]
fn too_many_contexts_claim_no_more_than_they_have() {
    let mut limits = Limits::of_runs(1);
    let with = |n: usize| {
        crate::domain::Context::default().adding(&Types::of([tenant(), n.to_string().into()]))
    };
    let last = (0..200).map(|n| limits.admit(FunctionId(0), with(n))).last().unwrap();
    assert_eq!(last.presence_of(tenant()), Presence::Present);
    assert_eq!(last.presence_of("0".to_owned().into()), Presence::Unknown);
}

#[test]
fn the_dump_shows_a_functions_context_and_arguments() {
    let text = "fn main() {\n call void @covered(ptr @reader)\n ret void\n}";
    let dumped = searched(text, 100, |program, trace| dump::dump(program, trace, "reader"));
    assert!(dumped.contains("of covered") && dumped.contains("certain: {\"Tenant\"}"), "{dumped}");
}
