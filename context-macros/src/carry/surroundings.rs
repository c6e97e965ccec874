//! What there is to know about the function whose code is carried.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{ReturnType, Signature, Type, TypeParamBound};

use crate::names;
use crate::syntax::{any_token, last_name, mentions, plain_type};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The code's value is of the signature's return type.
    Body,
    /// The code is inside a future that another macro has made the function return.
    InnerFuture,
    /// The code's value is installed.
    Init,
}

/// Writes the statements that bind the `#[context]` parameters with these names.
type ReadParams<'a> = &'a dyn Fn(&[Ident]) -> TokenStream;

pub(crate) struct Surroundings<'a> {
    pub(super) sig: &'a Signature,
    pub(super) private: TokenStream,
    pub(super) role: Role,
    pub(crate) context_params: Vec<Ident>,
    /// Closure parameters that an entry has wrapped as jobs for a pool.
    pub(crate) job_params: Vec<Ident>,
    /// Whether the compiler promises the code any type.
    pub(crate) has_proof: bool,
    /// For an entry: the policy by which a future that it returns takes on a wrapper's context.
    pub(crate) entry_policy: Option<TokenStream>,
    /// Lets a returned async block use `#[context]` parameters, which end with the call.
    pub(crate) read_params: Option<ReadParams<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opaque {
    Future,
    Stream,
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(sig: &'a Signature, private: TokenStream, role: Role) -> Self {
        let (context_params, job_params) = (Vec::new(), Vec::new());
        let (has_proof, entry_policy, read_params) = (false, None, None);
        Self {
            sig,
            private,
            role,
            context_params,
            job_params,
            has_proof,
            entry_policy,
            read_params,
        }
    }

    pub(super) fn result(&self) -> Option<&'a Type> {
        let ReturnType::Type(_, ty) = &self.sig.output else { return None };
        (self.role == Role::Body).then_some(ty)
    }

    /// Only a plain function's context has ended by the time that its future is polled.
    pub(super) fn may_return_future(&self) -> bool {
        self.result().is_some() && self.sig.asyncness.is_none()
    }

    pub(super) fn may_return_closure(&self) -> bool {
        self.role == Role::Init || mentions(&self.sig.output, &["impl", "dyn"])
    }

    /// For an `impl Future` or `impl Stream` with no bound that a wrapper would lack.
    pub(super) fn opaque_result(&self) -> Option<Opaque> {
        let ty = self.result().filter(|_| self.may_return_future())?;
        let Type::ImplTrait(opaque) = plain_type(ty) else { return None };
        let mut kind = None;
        for bound in &opaque.bounds {
            let TypeParamBound::Trait(bound) = bound else { continue };
            match last_name(&bound.path).as_str() {
                names::FUTURE => kind = kind.or(Some(Opaque::Future)),
                names::STREAM => kind = Some(Opaque::Stream),
                other if names::WRAPPER_KEEPS.contains(&other) => {}
                _ => return None,
            }
        }
        kind
    }

    /// Whether `tokens` have a sign of anything that could be carried.
    pub(super) fn may_carry(&self, tokens: &TokenStream) -> bool {
        any_token(tokens.clone(), &mut |token| match token {
            TokenTree::Punct(punct) => punct.as_char() == '|',
            TokenTree::Ident(ident) => {
                let name = &*ident.to_string();
                let boxes = names::BOXING_METHODS.contains(&name) || names::BOX_PIN[1] == name;
                name.starts_with(names::SPAWN)
                    || matches!(name, "async" | "yield" | "unbound")
                    || names::STREAM_MACROS.contains(&name)
                    || (boxes && self.may_return_future())
            }
            _ => false,
        })
    }
}
