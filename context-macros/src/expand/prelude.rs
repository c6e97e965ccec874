//! The statements that run before a function's body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use syn::{Signature, Type};

use super::default_set::check_single;
use super::handed;
use super::proof::{call_at, list_of};
use crate::carry::{self, Rewritten, Role, Surroundings};
use crate::parse::item::Body;
use crate::parse::parameters::ContextParam;
use crate::parse::types::ContextType;
use crate::plan::default_set;
use crate::plan::init::{Init, TypeSource};
use crate::plan::{Check, Entry, Plan};
use crate::syntax::{braces, first_span, generate, generate_at, mentions_variable, type_list};

pub(super) struct Prelude<'a> {
    plan: &'a Plan,
    sig: &'a Signature,
    /// The function's path, for the panic when a value is missing.
    function: TokenStream,
    /// Whether the statements are those of a plain function, rather than of a future.
    is_plain: bool,
}

impl<'a> Prelude<'a> {
    pub(super) fn new(plan: &'a Plan, sig: &'a Signature) -> Self {
        let name = format!("::{}", sig.ident);
        let function = generate!(::core::concat!(::core::module_path!(), #name));
        Self { plan, sig, function, is_plain: false }
    }

    pub(super) fn of_plain_function(plan: &'a Plan, sig: &'a Signature) -> Self {
        Self { is_plain: true, ..Self::new(plan, sig) }
    }

    /// What `carry` needs to know of the function.
    pub(super) fn surroundings(&self, role: Role) -> Surroundings<'a> {
        let Plan { private, params, handed, granted, entry, .. } = self.plan;
        let mut surroundings = Surroundings::new(self.sig, private.clone(), role);
        surroundings.context_params = params.iter().flat_map(ContextParam::names).collect();
        surroundings.job_params =
            handed.iter().filter(|param| param.is_job()).map(|param| param.name.clone()).collect();
        surroundings.has_proof = !granted.is_empty();
        surroundings.entry_policy = entry.as_ref().map(|entry| {
            let types: Vec<&Type> = entry.inits.iter().map(|init| &init.ty).collect();
            let (installed, isolation) =
                (type_list(&types, generate!(())), entry.isolation(private));
            generate!(#private::Returning::new::<#installed>(#isolation))
        });
        surroundings
    }

    /// Opens the scope of a plain entry. An async one's is its future.
    pub(super) fn open_scope(&self) -> Option<TokenStream> {
        let private = &self.plan.private;
        let isolation = self.plan.entry.as_ref()?.isolation(private);
        Some(generate! {
            let __entry = #private::pin!(#private::PlainEntry::new(#isolation));
            let __restored = __entry.enter();
        })
    }

    pub(super) fn statements(&self) -> TokenStream {
        let check = self.check();
        let installs = self.plan.entry.as_ref().map(|entry| self.install_all(entry));
        let inits = self.plan.entry.iter().flat_map(|entry| &entry.inits);
        let read_by_init =
            |name: &Ident| inits.clone().any(|init| mentions_variable(&init.expr, name));
        let params = self.read_params(self.plan.params.iter(), self.is_plain, read_by_init);
        generate!(#check #installs #params)
    }

    /// Reads the parameters that have such a name, for code that can't use the body's.
    pub(super) fn read_again(&self, is_used: impl Fn(&Ident) -> bool) -> TokenStream {
        let used = self.plan.params.iter().filter(|param| param.names().iter().any(&is_used));
        self.read_params(used, false, |_| true)
    }

    /// A name for which `used_elsewhere` holds gets no warning if it is unused here.
    fn read_params<'p>(
        &self,
        params: impl Iterator<Item = &'p ContextParam>,
        is_on_stack: bool,
        used_elsewhere: impl Fn(&Ident) -> bool,
    ) -> TokenStream {
        let new = if is_on_stack { generate!(on_stack) } else { generate!(new) };
        let (private, held) = (&self.plan.private, held());
        params
            .map(|param| {
                let ContextParam { attrs, pattern, ty, optional } = param;
                let read = match optional {
                    true => generate!(#held.optional::<#ty>()),
                    false => call_at(first_span(ty), &held, "required", ty, &self.function),
                };
                let cfgs = crate::syntax::cfg_attributes(attrs);
                let uses = param
                    .names()
                    .into_iter()
                    .filter(&used_elsewhere)
                    .map(|name| generate!(#(#cfgs)* let _ = &#name;));
                generate!(#(#cfgs)* let mut #held = #private::Held::#new(); #(#attrs)* let #pattern = #read; #(#uses)*)
            })
            .collect()
    }

    /// `check = runtime`, for the types that no parameter is about to read.
    fn check(&self) -> Option<TokenStream> {
        let Plan { private, needed, params, entry, check, .. } = self.plan;
        if *check != Check::Runtime {
            return None;
        }
        let is_read_next = |context: &ContextType| {
            let reads = |param: &ContextParam| {
                !param.optional && ContextType::new(param.ty.clone()).is(context)
            };
            entry.is_none() && params.iter().any(reads)
        };
        let (held, function) = (held(), &self.function);
        let each = needed.types.iter().filter(|context| !is_read_next(context)).map(|context| {
            call_at(first_span(&context.ty), &held, "required", &context.ty, function)
        });
        let default = needed.default_set.map(|span| {
            let module = default_set::module(span);
            quote_spanned!(span=> <#module::Types as #private::TypeList>::require(#function))
        });
        let checks: Vec<TokenStream> = each.chain(default).collect();
        (!checks.is_empty())
            .then(|| generate!({ #(let mut #held = #private::Held::new(); let _ = #checks;)* }))
    }

    fn install_all(&self, entry: &Entry) -> TokenStream {
        let private = &self.plan.private;
        let installs = (0..entry.inits.len()).map(|index| self.install(entry, index));
        let globals = entry
            .inits
            .iter()
            .filter(|_| entry.global)
            .map(|Init { ty, .. }| generate!(#private::make_global::<#ty>();));
        let isolate = entry.isolate.then(|| {
            let mut kept = self.plan.granted.clone();
            self.plan
                .params
                .iter()
                .for_each(|param| kept.insert(ContextType::new(param.ty.clone())));
            let kept = list_of(&kept);
            generate!(#private::isolate::<#kept>();)
        });
        let assumed = self.plan.assumed.iter().map(
            |ContextType { ty, .. }| generate_at!(first_span(ty)=> #private::prove::<#ty, _>();),
        );
        let main = self.plan.is_main.then(|| generate!(#private::start_main();));
        let handed = handed::hand_over(self.plan, &entry.isolation(private));
        generate!(#(#assumed)* #(#installs)* #(#globals)* #isolate #main #handed)
    }

    fn install(&self, entry: &Entry, index: usize) -> TokenStream {
        let (init, mut proved) = (&entry.inits[index], self.plan.needed.clone());
        entry.inits[..index]
            .iter()
            .for_each(|earlier| proved.insert(ContextType::new(earlier.ty.clone())));
        let (private, Init { ty, expr, source, owned }) = (&self.plan.private, init);
        let span = first_span(expr);
        let params = self.read_again(|name| mentions_variable(expr, name));
        let mut surroundings = self.surroundings(Role::Init);
        surroundings.has_proof = !proved.is_empty();
        let Rewritten { variables, code: expr, init_capture, .. } =
            carry::init(expr, &surroundings);
        let (is_for_all, proved) = (self.plan.is_main || entry.global, list_of(&proved));
        let start = init_capture
            .as_ref()
            .map(|name| generate!(let #name = #private::InitCapture::now(#is_for_all);));
        let end = init_capture.map(|name| generate!(#private::end_init::<#proved>(#name);));
        let is_typed = *source == TypeSource::Stated || init.needs_expected_type();
        let check =
            (*source == TypeSource::Default).then(|| check_single(span, owned.is_some(), private));
        if let Some(ty) = owned {
            let value = match is_typed {
                true => expr,
                false => generate_at!(span=> #private::IsGuessedOwn::<#ty>::confirm(#expr)),
            };
            let call = generate_at!(span=> #private::install_owned::<#ty>(#value));
            // Each is shadowed by the next, and all are dropped after the body's own variables.
            return generate!(let __owner = { #check #start #params #variables let __owner = #call; #end __owner };);
        }
        let call = match source {
            TypeSource::Shared => generate_at!(span=> #private::install_shared::<#ty>(#expr)),
            _ if is_typed => generate_at!(span=> #private::install::<#ty>(#expr)),
            _ => {
                generate_at!(span=> #private::install::<#ty>(#private::IsGuessedType::<#ty>::confirm(#expr)))
            }
        };
        generate!({ #check #start #params #variables #call; #end })
    }
}

/// The prelude, and then the user's statements in a block of their own.
///
/// The outer block is from edition 2024, so the body's last temporaries are dropped before the
/// prelude's locals in every edition, as they are before a function's parameters.
pub(super) fn after_prelude(
    prelude: TokenStream,
    rewritten: Rewritten,
    body: &Body,
) -> TokenStream {
    let Rewritten { variables, code: statements, .. } = rewritten;
    if prelude.is_empty() && variables.is_empty() {
        return statements;
    }
    // The empty statement keeps `unused_braces` from firing on a one-line body.
    let user = braces(body.span, generate!(; #statements));
    generate!({ #prelude #variables #user })
}

fn held() -> Ident {
    Ident::new("context_parameters", Span::mixed_site())
}
