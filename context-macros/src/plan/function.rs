//! What one function installs, reads and demands, with every misuse reported.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Error;

use super::default_set;
use super::init::{Init, TypeSource};
use crate::errors::Errors;
use crate::names;
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::item::{Function, is_from_async_trait};
use crate::parse::parameters::{self, ContextParam};
use crate::parse::types::{ContextType, TypeSet};
use crate::spawns::Surroundings;
use crate::syntax::{first_span, is_punct, is_word, mentions, mentions_variable};

pub(crate) struct Entry {
    pub(crate) inits: Vec<Init>,
    pub(crate) isolate: bool,
    pub(crate) global: bool,
}

pub(crate) struct Plan {
    pub(crate) private: TokenStream,
    name: Ident,
    /// Whether the function is async or returns an `impl Trait`.
    is_opaque: bool,
    pub(crate) entry: Option<Entry>,
    pub(crate) params: Vec<ContextParam>,
    /// What the body has.
    pub(crate) granted: TypeSet,
    /// What must come from outside.
    pub(crate) needed: TypeSet,
    /// Declared types that were taken for installed ones by their names.
    pub(crate) assumed: Vec<ContextType>,
    /// The crate root's macro that must expand the function again, with the default set's members.
    pub(crate) asks_for_members: Option<TokenStream>,
    pub(crate) check: Check,
    pub(crate) dispatched: bool,
    /// Neither a trait's method nor its impl has a visibility.
    pub(crate) may_be_in_trait: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Check {
    /// Nothing is needed from outside.
    None,
    Runtime,
    /// Callers prove what is needed.
    Callers,
    /// Callers prove the trait's list, which must include what is needed.
    Trait,
}

impl Plan {
    pub(crate) fn new(
        function: &Function,
        annotations: &Annotations,
        options: Options,
        errors: &mut Errors,
    ) -> Self {
        let params = parameters::valid(annotations);
        let mut declared = declared_types(&options, &params, annotations);
        let declares_nothing = declared.is_empty();
        let runtime = options.checks_at_run_time();
        validate_options(function, &options, &params, errors);

        let private = options.private;
        let entry = (!options.entries.is_empty()).then(|| {
            let mut entry = Entry { inits: Vec::new(), isolate: false, global: false };
            for (_, args) in options.entries {
                entry.isolate |= args.isolate.is_some();
                entry.global |= args.global.is_some();
                let inits = args.inits.into_iter();
                entry.inits.extend(inits.map(|init| Init::new(init, &function.sig, &private)));
            }
            entry
        });

        let inits = entry.as_ref().map_or(&[][..], |entry| &entry.inits);

        let default_members = default_set::members(annotations);
        let mut read_before_install = Vec::new();
        let mut installed: Vec<ContextType> = Vec::new();
        for init in inits {
            let read = types_read_by(init, &params, &declared).into_iter();
            read_before_install
                .extend(read.filter(|ty| !installed.iter().any(|other| other.looks_like(ty))));
            installed.push(match (init.source, default_members.as_deref()) {
                (TypeSource::Default, Some([only])) => only.clone(),
                _ => init.context_type(),
            });
        }
        let (mut assumed, needed): (Vec<_>, _) = declared.types.into_iter().partition(|ty| {
            installed.iter().any(|other| other.looks_like(ty))
                && !read_before_install.iter().any(|other| other.is(ty))
        });
        declared.types = needed;
        assumed.retain(|ty| !installed.iter().any(|other| other.is(ty)));

        // An entry need not be given what it installs, which takes knowing the default set's members.
        let unnamed = inits
            .iter()
            .find(|init| init.source == TypeSource::Default && !declared.types.is_empty());
        let asks_for_members = match declared.default_set {
            _ if inits.is_empty() || default_members.is_some() => None,
            Some(span) => Some(default_set::members_macro(span)),
            None => unnamed.map(|init| init.ty.to_token_stream()),
        };

        // Not what was declared: a name that only looked like an installed type must not be granted.
        let mut granted = declared.clone();
        installed.into_iter().for_each(|ty| granted.insert(ty));

        let check = if !runtime && !declares_nothing && annotations.has(Part::TraitImpl) {
            Check::Trait
        } else if declared.is_empty() {
            Check::None
        } else if runtime {
            Check::Runtime
        } else {
            Check::Callers
        };
        let plan = Self {
            private,
            name: function.sig.ident.clone(),
            is_opaque: function.sig.asyncness.is_some()
                || mentions(&function.sig.output, &["impl"]),
            entry,
            params,
            granted,
            needed: declared,
            assumed,
            asks_for_members,
            check,
            may_be_in_trait: matches!(function.vis, syn::Visibility::Inherited),
            dispatched: annotations.has(Part::Dispatched),
        };
        plan.validate(function, errors);
        plan
    }

    pub(crate) fn surroundings(&self) -> Surroundings<'_> {
        Surroundings { private: &self.private, function: &self.name, is_opaque: self.is_opaque }
    }

    /// The plan that a member of a block will get. Takes its `#[context]` parameters out, and
    /// leaves its mistakes for its own expansion to report.
    pub(crate) fn foresee(member: &mut Function, handed_down: &Annotations) -> Self {
        let ignored = &mut Errors::default();
        let mut annotations =
            if takes_context(member) { handed_down.clone() } else { Annotations::default() };
        annotations.foresee(&member.attrs);
        parameters::take(member, &mut annotations, ignored);
        Self::new(member, &annotations, annotations.options(ignored), ignored)
    }

    fn validate(&self, function: &Function, errors: &mut Errors) {
        let name = &function.sig.ident;
        if self.asks_for_members.is_some() {
            return;
        }
        if function.is_destructor() && self.check != Check::None {
            errors.at(name, "a destructor can't require context, because a miss while unwinding aborts: write `#[context] name: Option<&T>` or call `try_get`");
        } else if self.check == Check::Callers && function.is_root() {
            errors.at(name, format!("no caller can give `{name}` its context: install it with `#[entry_context(init = ...)]`"));
        } else if self.check == Check::Callers && is_exported(function) {
            errors.at(
                name,
                "callers of an exported function can't be checked: add `check = runtime`",
            );
        }
    }
}

fn is_exported(function: &Function) -> bool {
    function.has_attribute(&["no_mangle", "export_name", "unsafe"])
}

fn declared_types(
    options: &Options,
    params: &[ContextParam],
    annotations: &Annotations,
) -> TypeSet {
    let mut declared = TypeSet::default();
    for args in options.lists() {
        args.types.iter().for_each(|ty| declared.insert(ty.clone()));
        declared.default_set = declared.default_set.or(args.default_set);
    }
    for param in params.iter().filter(|param| !param.optional) {
        declared.insert(ContextType::new(param.ty.clone()));
    }

    // A bare attribute means the default set, unless something nearer says what is needed. Where the
    // build finds out what is needed, it means no types, and serves the function's spawns.
    let mut attributes = options.own.iter().chain(options.inherited.iter().rev());
    let nearest = attributes.find(|(_, args)| args.skip.is_none());
    let only_changes_the_check =
        options.is_left_to_the_build() || !declared.is_empty() && options.check().is_some();
    if let Some((span, args)) = nearest {
        if args.names_nothing() && params.is_empty() && !only_changes_the_check {
            declared.default_set = Some(*span);
        }
    }
    if let Some(members) =
        default_set::members(annotations).filter(|_| declared.default_set.is_some())
    {
        declared.default_set = None;
        members.into_iter().for_each(|member| declared.insert(member));
    }
    declared
}

/// The declared types that `init` plainly reads, through a parameter or `context!`.
fn types_read_by(init: &Init, params: &[ContextParam], declared: &TypeSet) -> Vec<ContextType> {
    let read = context_macro_arguments(init.expr.to_token_stream());
    let by_macro = declared.types.iter().filter(|ty| {
        read.iter().any(|read| read.path.as_ref() == Some(ty.path.as_ref().unwrap_or(&ty.name)))
    });
    let by_param = params.iter().filter(|param| {
        !param.optional && param.names().iter().any(|name| mentions_variable(&init.expr, name))
    });
    by_macro.cloned().chain(by_param.map(|param| ContextType::new(param.ty.clone()))).collect()
}

/// The `T` of each `context!(T)`, even inside another macro's arguments.
fn context_macro_arguments(tokens: TokenStream) -> Vec<ContextType> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let each = (0..tokens.len()).flat_map(|end| match &tokens[..=end] {
        [.., name, bang, TokenTree::Group(group)]
            if is_word(name, "context") && is_punct(bang, '!') =>
        {
            syn::parse2(group.stream()).map(ContextType::new).into_iter().collect()
        }
        [.., TokenTree::Group(group)] => context_macro_arguments(group.stream()),
        _ => Vec::new(),
    });
    each.collect()
}

fn validate_options(
    function: &Function,
    options: &Options,
    params: &[ContextParam],
    errors: &mut Errors,
) {
    if let Some(constness) = &function.sig.constness {
        errors.at(constness, "a `const fn` can't use context: remove `const` or the attribute");
    }
    for (span, args) in &options.entries {
        if function.body.is_err() {
            errors.push(Error::new(
                *span,
                "an entry needs a body: put `#[entry_context]` on the impl's method",
            ));
        } else if args.inits.is_empty() && args.isolate.is_none() {
            errors.push(Error::new(
                *span,
                "nothing to install: write `#[entry_context(init = VALUE)]`",
            ));
        } else if let (Some(global), true) = (args.global, args.inits.is_empty()) {
            errors.push(Error::new(global, "`global` needs a value: add `init = VALUE`"));
        } else if let Some(global) = args.global.filter(|_| !function.is_main()) {
            errors.push(Error::new(global, "`global` goes only on `main`: anywhere else the first caller's values would become everybody's. Remove it, or call `set_default` at start-up"));
        }
    }
    validate_owned(function, options, errors);
    for (_, args) in &options.own {
        if let Some(span) = args.no_dyn {
            errors.push(Error::new(span, "`dyn = false` goes on a trait: remove it here"));
        }
        let Some(skip) = args.skip else { continue };
        if !args.names_nothing() || args.check.is_some() {
            errors.push(Error::new(skip, "`skip` stands alone: write `#[with_context(skip)]`, and any new list in a second attribute"));
        } else if let (Some(param), 1, []) =
            (params.first(), options.own.len(), &options.entries[..])
        {
            errors.push(Error::new(
                first_span(&param.pattern),
                "a skipped function has no context: remove `skip` or `#[context]`",
            ));
        }
    }
}

fn validate_owned(function: &Function, options: &Options, errors: &mut Errors) {
    let entries = || options.entries.iter().map(|(_, args)| args);
    let Some(own) = entries().flat_map(|args| &args.inits).find_map(|init| init.own) else {
        return;
    };
    if let Some(global) = entries().find_map(|args| args.global) {
        let message = "an owned value ends with the call, so it can't be `global`: use `init`, or move the `own` to another function";
        errors.push(Error::new(global, message));
    }
    let sig = &function.sig;
    let returns_future = mentions(&sig.output, names::FUTURES);
    if returns_future && sig.asyncness.is_none() && !is_from_async_trait(sig) {
        let message = "this function returns before its future runs, and the owned value would be gone by then: make it an `async fn`, or wrap the future in `scope_owned`";
        errors.push(Error::new(own, message));
    }
}

/// Whether an enclosing block's list applies to `function`.
pub(crate) fn takes_context(function: &Function) -> bool {
    let has_context_params = !parameters::positions(&function.sig).is_empty();
    let cannot = function.sig.constness.is_some()
        || function.sig.abi.is_some()
        || function.is_root()
        || function.is_destructor()
        || is_exported(function);
    // With such parameters it can't be left as it is, and gets its own error if it can't have them.
    !cannot || has_context_params
}
