//! Checked calls through `dyn Trait`.
//!
//! A checked method is generic, so it can't be in a vtable. It gets `where Self: Sized`, and impls
//! write it as usual. A hidden supertrait has an unchecked twin that calls it, and `dyn Trait` gets
//! an inherent method of the original name that checks its callers and calls the twin.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident};

use syn::{
    FnArg, GenericParam, ItemTrait, ReceiverKind, Signature, TraitItemType, Type, TypeParamBound,
    WherePredicate,
};

use super::future::rename;
use crate::names::{NOT_DYN, WITH_ASSOCIATED_TYPE};
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::item::{Block, Function, Head, Item};
use crate::plan::{Check, Plan};
use crate::proof;
use crate::syntax::{
    cfg_attributes, flatten, generate, is_just, is_punct, is_word, last_name, mentions,
    replace_idents,
};

struct Method {
    cfgs: Vec<syn::Attribute>,
    for_callers: Vec<syn::Attribute>,
    sig: Signature,
    plan: Plan,
}

/// Prepares a dyn-compatible trait, and returns the items that go beside it.
pub(super) fn support(
    block: &mut Block,
    annotations: &Annotations,
    options: &Options,
) -> Option<TokenStream> {
    let Head::Trait(head) = &mut block.head else { return None };
    let associated = associated_types(&block.members)?;
    let functions = || {
        block.members.iter().filter_map(|member| match member {
            Item::Function(function) => Some(&**function),
            _ => None,
        })
    };
    if !head.supertraits.iter().all(allows_dyn)
        || !functions()
            .all(|function| is_sized_only(&function.sig) || is_dispatchable(&function.sig))
    {
        return None;
    }

    let mut methods: Vec<Method> = functions()
        .filter(|function| !is_sized_only(&function.sig))
        .map(|function| method(function, annotations))
        .collect();
    retain_those_that_leave_the_vtable(&mut methods, &functions().collect::<Vec<_>>());
    if methods.is_empty() {
        return None;
    }
    let mut dispatched = Annotations::default();
    dispatched.add(Part::Dispatched, TokenStream::new());
    for member in &mut block.members {
        let Item::Function(function) = member else { continue };
        if methods.iter().any(|method| method.sig.ident == function.sig.ident) {
            function.attrs.push(dispatched.to_attribute(&options.private));
        } else if takes_self_by_value(&function.sig) {
            // Taking `self` keeps a method out of the vtable only while it is not generic.
            proof::add_predicate(
                &mut function.sig,
                generate!(Self),
                generate!(::core::marker::Sized),
            );
        }
    }

    // The twin can't name the trait's associated types.
    methods.retain(|method| {
        !mentions(&method.sig.output, &["Self"])
            && !mentions(&parameter_types(&method.sig), &["Self"])
    });
    let twin = Twin { head, name: format_ident!("__{}Dyn", head.ident), associated: &associated };
    let cfgs = cfg_attributes(&block.attrs);
    let items = twin
        .items(&methods)
        .into_iter()
        .map(|item| generate!(#[cfg(not(doc))] #(#cfgs)* #item))
        .collect();
    let supertrait = syn::parse2(twin.as_supertrait()).ok()?;
    head.colon_token.get_or_insert_default();
    head.supertraits.push(supertrait);
    Some(items)
}

/// The receiver no longer mentions `Self` as such, or it would clash with the inherent method.
pub(super) fn keep_out_of_vtable(sig: &mut Signature, private: &TokenStream) {
    proof::add_predicate(sig, generate!(Self), generate!(::core::marker::Sized));
    let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut() else { return };
    let this = generate!(<() as #private::SizedOnly<Self>>::This);
    let ty = match &receiver.kind {
        ReceiverKind::Reference(and, lifetime, mutability) => {
            generate!(#and #lifetime #mutability #this)
        }
        ReceiverKind::Typed(_, ty) => {
            replace_idents(ty.to_token_stream(), &|ident| (ident == "Self").then(|| this.clone()))
        }
        _ => return,
    };
    receiver.kind = ReceiverKind::Typed(
        syn::Token![:](proc_macro2::Span::mixed_site()),
        Box::new(Type::Verbatim(ty)),
    );
}

fn method(function: &Function, annotations: &Annotations) -> Method {
    let mut function = function.clone();
    let plan = Plan::foresee(&mut function, annotations);
    let named = |name: &str| -> Vec<syn::Attribute> {
        function.attrs.iter().filter(|attribute| attribute.path().is_ident(name)).cloned().collect()
    };
    Method {
        cfgs: cfg_attributes(&function.attrs),
        for_callers: ["doc", "deprecated", "must_use"].into_iter().flat_map(named).collect(),
        plan,
        sig: function.sig,
    }
}

/// The checked methods, and the provided ones that call them, which takes `Self: Sized` too.
fn retain_those_that_leave_the_vtable(methods: &mut Vec<Method>, functions: &[&Function]) {
    let checked = methods.iter().filter(|method| method.plan.check == Check::Callers);
    let names: Vec<String> = checked.map(|method| method.sig.ident.to_string()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let calls_checked = |name: &Ident| {
        let bodies = functions.iter().filter(|function| function.sig.ident == *name);
        bodies
            .filter_map(|function| function.body.as_ref().ok())
            .any(|body| mentions(&body.content, &names))
    };
    methods.retain(|method| {
        method.plan.check == Check::Callers
            || (method.plan.entry.is_some() && calls_checked(&method.sig.ident))
    });
}

/// `None` if the trait has a member that rules out `dyn`.
fn associated_types(members: &[Item]) -> Option<Vec<TraitItemType>> {
    let others = members.iter().filter_map(|member| match member {
        Item::Other(tokens) => syn::parse2::<syn::TraitItem>(tokens.clone()).ok(),
        _ => None,
    });
    let types = others.filter_map(|item| match item {
        syn::TraitItem::Type(ty) if ty.generics.params.is_empty() => Some(Some(ty)),
        syn::TraitItem::Type(_) | syn::TraitItem::Const(_) => Some(None),
        _ => None,
    });
    types.collect()
}

fn allows_dyn(supertrait: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = supertrait else { return true };
    let name = last_name(&bound.path);
    let names_a_type = flatten(bound).iter().any(|token| is_punct(token, '='));
    let leaves_a_type_open = WITH_ASSOCIATED_TYPE.contains(&name.as_str()) && !names_a_type;
    !NOT_DYN.contains(&name.as_str()) && !leaves_a_type_open && !mentions(bound, &["Self"])
}

fn takes_self_by_value(sig: &Signature) -> bool {
    sig.receiver().is_some_and(|receiver| match &receiver.kind {
        ReceiverKind::Typed(_, ty) => is_just(ty, "Self"),
        kind => matches!(kind, ReceiverKind::Value),
    })
}

fn is_sized_only(sig: &Signature) -> bool {
    let mut predicates = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    takes_self_by_value(sig) || predicates.any(|predicate| {
        matches!(predicate, WherePredicate::Type(bounded) if is_just(&bounded.bounded_ty, "Self"))
            && mentions(predicate, &["Sized"])
    })
}

fn parameter_types(sig: &Signature) -> TokenStream {
    let types = sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param.ty.to_token_stream()),
        FnArg::Receiver(_) => None,
    });
    generate!(#(#types,)*)
}

fn is_dispatchable(sig: &Signature) -> bool {
    let types: TokenStream =
        [parameter_types(sig), sig.output.to_token_stream()].into_iter().collect();
    let tokens = flatten(&types);
    let names_self = tokens.iter().enumerate().any(|(index, token)| {
        let projects = |next| is_punct(next, ':') || is_word(next, "as");
        is_word(token, "Self") && !tokens.get(index + 1).is_some_and(projects)
    });
    sig.receiver().is_some()
        && sig.asyncness.is_none()
        && sig.generics.params.iter().all(|param| matches!(param, GenericParam::Lifetime(_)))
        && !mentions(&types, &["impl"])
        && !names_self
}

/// The hidden supertrait.
struct Twin<'a> {
    head: &'a ItemTrait,
    name: Ident,
    associated: &'a [TraitItemType],
}

impl Twin<'_> {
    fn arguments(&self) -> Vec<TokenStream> {
        let argument = |param: &GenericParam| match param {
            GenericParam::Lifetime(param) => param.lifetime.to_token_stream(),
            GenericParam::Type(param) => param.ident.to_token_stream(),
            GenericParam::Const(param) => param.ident.to_token_stream(),
        };
        self.head.generics.params.iter().map(argument).collect()
    }

    fn the_trait(&self) -> TokenStream {
        let (name, arguments) = (&self.head.ident, self.arguments());
        generate!(#name<#(#arguments),*>)
    }

    fn as_supertrait(&self) -> TokenStream {
        let (name, arguments) = (&self.name, self.arguments());
        generate!(#name<#(#arguments),*>)
    }

    /// The parameters of an impl: the trait's without their defaults, and `extra`.
    fn impl_parameters(&self, extra: impl Iterator<Item = TokenStream>) -> TokenStream {
        let mut generics = self.head.generics.clone();
        generics.params.extend(extra.filter_map(|param| syn::parse2::<GenericParam>(param).ok()));
        generics.split_for_impl().0.to_token_stream()
    }

    fn items(&self, methods: &[Method]) -> Vec<TokenStream> {
        let ItemTrait { vis, generics, ident, .. } = self.head;
        let (name, supertrait, the_trait) = (&self.name, self.as_supertrait(), self.the_trait());
        let where_clause = &generics.where_clause;
        let (declarations, definitions): (Vec<_>, Vec<_>) =
            methods.iter().map(|method| self.twin_method(method)).unzip();
        let implementor = self.impl_parameters([generate!(__Implementor: #the_trait)].into_iter());
        let message = format!("`{{Self}}` may be unsized, so it can't implement `{ident}`");
        let note = format!(
            "if `dyn {ident}` is never used, add `dyn = false` to the trait's `#[with_context]`"
        );
        let mut items = vec![
            generate! {
                #[doc(hidden)]
                #[diagnostic::on_unimplemented(message = #message, note = #note)]
                #vis trait #name #generics #where_clause { #(#declarations)* }
            },
            generate! {
                #[diagnostic::do_not_recommend]
                impl #implementor #supertrait for __Implementor #where_clause { #(#definitions)* }
            },
        ];

        let wrappers: Vec<TokenStream> =
            methods.iter().map(|method| self.wrapper(method)).collect();
        let types: Vec<&Ident> = self.associated.iter().map(|ty| &ty.ident).collect();
        let values: Vec<Ident> = types.iter().map(|ty| format_ident!("__{ty}")).collect();
        let parameters =
            self.impl_parameters(values.iter().zip(self.associated).map(|(value, ty)| {
                let relaxed = ty.bounds.iter().filter(|bound| {
                    flatten(bound).first().is_some_and(|first| is_punct(first, '?'))
                });
                generate!(#value: #(#relaxed)*)
            }));
        let arguments = self.arguments();
        let (send, sync) = (generate!(+ ::core::marker::Send), generate!(+ ::core::marker::Sync));
        for markers in [generate!(), send.clone(), sync.clone(), generate!(#send #sync)] {
            items.push(generate! {
                #[allow(dead_code)]
                impl #parameters dyn #ident<#(#arguments,)* #(#types = #values),*> #markers + '_ #where_clause {
                    #(#wrappers)*
                }
            });
        }
        items
    }

    /// The method's signature with plain parameter names, and those names.
    fn forwarding(&self, method: &Method) -> (Signature, TokenStream) {
        let mut sig = method.sig.clone();

        let mut taken = Vec::new();
        let arguments = sig.inputs.iter_mut().enumerate().map(|(index, input)| match input {
            FnArg::Receiver(receiver) => {
                receiver.mutability = None;
                let receiver = receiver.self_token;
                generate!(#receiver,)
            }
            FnArg::Typed(param) => {
                let name = rename(param, index, &mut taken).0;
                let cfgs = cfg_attributes(&param.attrs);
                generate!(#(#cfgs)* #name,)
            }
        });
        let arguments = arguments.collect();
        (sig, arguments)
    }

    fn twin_name(&self, method: &Method) -> Ident {
        let name = format_ident!("__unchecked_{}", method.sig.ident);
        Ident::new(&name.to_string(), proc_macro2::Span::mixed_site())
    }

    fn twin_method(&self, method: &Method) -> (TokenStream, TokenStream) {
        let (mut sig, arguments) = self.forwarding(method);
        let (cfgs, original, the_trait) = (&method.cfgs, &method.sig.ident, self.the_trait());
        sig.ident = self.twin_name(method);
        sig.fn_token.span = proc_macro2::Span::mixed_site();
        let declaration = generate!(#(#cfgs)* #sig;);
        proof::grant(&mut sig, &method.plan.needed, &method.plan.private);
        let call = forward(&sig, generate!(<Self as #the_trait>::#original(#arguments)));
        (declaration, generate!(#(#cfgs)* #[allow(deprecated)] #[inline] #sig { #call }))
    }

    fn wrapper(&self, method: &Method) -> TokenStream {
        let (mut sig, arguments) = self.forwarding(method);
        let Method { cfgs, for_callers, plan, .. } = method;
        let (vis, name, generics, twin) =
            (&self.head.vis, &self.name, self.arguments(), self.twin_name(method));
        let call = forward(&sig, generate!(<Self as #name<#(#generics),*>>::#twin(#arguments)));
        sig.ident.set_span(crate::syntax::generated_at(sig.ident.span()));
        proof::demand(&mut sig, plan);

        generate!(#(#cfgs)* #(#for_callers)* #[inline] #vis #sig { #call })
    }
}

/// An `unsafe fn` passes its caller's promise on.
fn forward(sig: &Signature, call: TokenStream) -> TokenStream {
    match sig.safety {
        syn::Safety::Unsafe(keyword) => generate!(#keyword { #call }),
        _ => call,
    }
}
