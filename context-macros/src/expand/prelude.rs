//! The statements that run before a function's body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::Signature;

use super::default_set::check_single;
use crate::package;
use crate::parse::item::Body;
use crate::parse::parameters::ContextParam;
use crate::parse::types::ContextType;
use crate::plan::default_set;
use crate::plan::init::{Init, TypeSource};
use crate::plan::{Check, Entry, Plan};
use crate::proof::{call_at, list_of};
use crate::spawns::{self};
use crate::syntax::{braces, first_span, generate, generate_at, mentions_variable};

pub(super) struct Prelude<'a> {
    plan: &'a Plan,
    /// The function's path, for the panic when a value is missing.
    function: TokenStream,
    name: Span,
    /// Whether the statements are those of a plain function, rather than of a future.
    is_plain: bool,
}

impl<'a> Prelude<'a> {
    pub(super) fn new(plan: &'a Plan, sig: &Signature) -> Self {
        let name = format!("::{}", sig.ident);
        let function = generate!(::core::concat!(::core::module_path!(), #name));
        Self { plan, function, name: sig.ident.span(), is_plain: false }
    }

    pub(super) fn of_plain_function(plan: &'a Plan, sig: &Signature) -> Self {
        Self { is_plain: true, ..Self::new(plan, sig) }
    }

    /// Opens the scope of a plain entry. An async one's is its future.
    pub(super) fn open_scope(&self) -> Option<TokenStream> {
        let private = &self.plan.private;
        self.plan.entry.as_ref().map(|_| generate!(let __scope = #private::PlainEntry::open();))
    }

    pub(super) fn statements(&self) -> TokenStream {
        let check = self.check();
        let installs = self.plan.entry.as_ref().map(|entry| self.install_all(entry));
        let inits = self.plan.entry.iter().flat_map(|entry| &entry.inits);
        let read_by_init =
            |name: &Ident| inits.clone().any(|init| mentions_variable(&init.expr, name));
        let params = self.read_params(self.plan.params.iter(), self.is_plain, read_by_init);
        let warning = package::owes_a_warning().then(|| not_checked(self.name));
        generate!(#warning #check #installs #params)
    }

    /// Reads each `#[context]` parameter whose name `is_used`, for code that can't use the body's
    /// own borrow: an `init`, or an async block that the function returns.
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
        let (private, holder) = (&self.plan.private, holder());
        params
            .map(|param| {
                let ContextParam { attrs, pattern, ty, optional } = param;
                let read = match optional {
                    true => generate!(#holder.optional::<#ty>()),
                    false => call_at(first_span(ty), &holder, "required", ty, &self.function),
                };
                let cfgs = crate::syntax::cfg_attributes(attrs);
                let uses = param
                    .names()
                    .into_iter()
                    .filter(&used_elsewhere)
                    .map(|name| generate!(#(#cfgs)* let _ = &#name;));
                generate!(#(#cfgs)* let mut #holder = #private::Parameter::#new(); #(#attrs)* let #pattern = #read; #(#uses)*)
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
        let (holder, function) = (holder(), &self.function);
        let each = needed.types.iter().filter(|context| !is_read_next(context)).map(|context| {
            call_at(first_span(&context.ty), &holder, "required", &context.ty, function)
        });
        let default = needed.default_set.map(|span| {
            let module = default_set::module(span);
            quote_spanned!(span=> <#module::Types as #private::Required>::require(#function))
        });
        let checks: Vec<TokenStream> = each.chain(default).collect();
        (!checks.is_empty()).then(
            || generate!({ #(let mut #holder = #private::Parameter::new(); let _ = #checks;)* }),
        )
    }

    fn install_all(&self, entry: &Entry) -> TokenStream {
        let private = &self.plan.private;
        let installs = entry.inits.iter().map(|init| self.install(init, entry.isolate));
        let globals = entry
            .inits
            .iter()
            .filter(|_| entry.global)
            .map(|Init { ty, .. }| generate!(#private::make_global::<#ty>();));
        let isolate = entry.isolate.then(|| {
            let kept = kept_by_isolate(self.plan);
            generate!(#private::isolate::<#kept>();)
        });
        let assumed = self.plan.assumed.iter().map(
            |ContextType { ty, .. }| generate_at!(first_span(ty)=> #private::prove::<#ty, _>();),
        );
        generate!(#(#assumed)* #(#installs)* #(#globals)* #isolate)
    }

    fn install(&self, init: &Init, isolates: bool) -> TokenStream {
        let (private, Init { ty, expr, source, owned }) = (&self.plan.private, init);
        let span = first_span(expr);
        let params = self.read_again(|name| mentions_variable(expr, name));
        let expr = spawns::inherit(expr.to_token_stream(), &self.plan.surroundings());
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
            return generate!(let __owner = { #check #params let __owner = #call; __owner };);
        }
        let call = match source {
            TypeSource::Shared => {
                generate_at!(span=> #private::install_shared::<#ty>(#expr, #isolates))
            }
            _ if is_typed => generate_at!(span=> #private::install::<#ty>(#expr, #isolates)),
            _ => {
                generate_at!(span=> #private::install::<#ty>(#private::IsGuessedType::<#ty>::confirm(#expr), #isolates))
            }
        };
        generate!({ #check #params #call; })
    }
}

/// The types that an `isolate` entry installs or declares.
pub(super) fn kept_by_isolate(plan: &Plan) -> TokenStream {
    let mut kept = plan.granted.clone();
    plan.params.iter().for_each(|param| kept.insert(ContextType::new(param.ty.clone())));
    list_of(&kept)
}

/// The prelude, and then the user's statements in a block of their own.
///
/// The outer block is from edition 2024, so the body's last temporaries are dropped before the
/// prelude's locals in every edition, as they are before a function's parameters.
pub(super) fn after_prelude(prelude: TokenStream, body: &Body, plan: &Plan) -> TokenStream {
    let statements = spawns::inherit(body.content.clone(), &plan.surroundings());
    if prelude.is_empty() {
        return statements;
    }
    // The empty statement keeps `unused_braces` from firing on a one-line body.
    let user = braces(body.span, generate!(; #statements));
    generate!({ #prelude #user })
}

fn holder() -> Ident {
    Ident::new("context_parameters", Span::mixed_site())
}

/// Code that warns that the check did not run. The warning is only noise if the real build fails
/// too, which the build script can't know. So it is a `must_use` lint, which the compiler gives
/// only for a crate that has no errors.
fn not_checked(span: Span) -> TokenStream {
    quote_spanned! {span=> {
        #[must_use = "the context check did not run, because the package did not compile for it: run `cargo context check` to see why"]
        fn context_is_not_checked() {}
        context_is_not_checked();
    }}
}
