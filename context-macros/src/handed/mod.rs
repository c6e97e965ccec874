//! Which of an entry's parameters are work that it must win over, and in what form.
//!
//! Such a parameter is rebound to a wrapper, which usually has another type. So it is chosen only
//! where the signature and the body show that nothing depends on the type that it had.

mod bounds;
mod uses;

use proc_macro2::{Ident, TokenStream};
use syn::{FnArg, Pat, PatType, Signature, Type, TypeReference};

use self::bounds::Bounds;
pub(crate) use self::bounds::{Callable, Kind};
use self::uses::{Recursion, Uses};
use crate::init::Init;
use crate::syntax::{
    any_ident, cfg_attributes, has_borrow, last_name, may_be_generic, mentions, mentions_variable,
    plain_type, wrapped_type,
};

pub(crate) struct HandedParam {
    /// Among the signature's inputs.
    pub(crate) index: usize,
    pub(crate) name: Ident,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    Future,
    IntoFuture,
    /// A boxed future that is passed on, and so must keep its type.
    BoxedFuture,
    Closure(Box<Callable>, Form),
}

/// What a closure parameter becomes.
pub(crate) enum Form {
    /// A closure that owns it.
    Owned,
    /// That closure as a `Box<dyn Fn + these>`. Passed back to the entry, as a recursive function
    /// would, any other wrapper gives a new type at each level, and the compiler never finishes.
    Erased(Vec<syn::TraitBound>),
    /// A box of the same type.
    SameBox,
    /// A reference to one of the first two, which is to this type if the parameter's was a `dyn`.
    Borrowed { mutable: bool, of: Box<Form>, target: Option<Type> },
}

fn is_unbound(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("unbound")
}

pub(crate) fn strip_unbound(sig: &mut Signature) {
    for input in &mut sig.inputs {
        if let FnArg::Typed(param) = input {
            param.attrs.retain(|attribute| !is_unbound(attribute));
        }
    }
}

pub(crate) fn find(sig: &Signature, body: &TokenStream, inits: &[Init]) -> Vec<HandedParam> {
    let find_one = |(index, input): (usize, &FnArg)| {
        let FnArg::Typed(param) = input else { return None };
        let name = plain_name(param)?;
        let is_left_alone = param.attrs.iter().any(is_unbound)
            || !cfg_attributes(&param.attrs).is_empty()
            || inits.iter().any(|init| mentions_variable(&init.expr, name));
        let work = Parameter { sig, body, name }.work(&param.ty).filter(|_| !is_left_alone)?;
        Some(HandedParam { index, name: name.clone(), work })
    };
    sig.inputs.iter().enumerate().filter_map(find_one).collect()
}

fn plain_name(param: &PatType) -> Option<&Ident> {
    match &*param.pat {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Some(&binding.ident)
        }
        _ => None,
    }
}

struct Parameter<'a> {
    sig: &'a Signature,
    body: &'a TokenStream,
    name: &'a Ident,
}

impl Parameter<'_> {
    fn work(&self, ty: &Type) -> Option<Work> {
        let ty = plain_type(ty);
        if let Type::Reference(reference) = ty {
            return self.borrowed(reference);
        }
        if is_boxed_future(ty) {
            let uses = self.uses()?;
            return match uses.is_only_awaited {
                true => Some(Work::Future),
                false => self.outlives_its_box(ty).then_some(Work::BoxedFuture),
            };
        }
        if let Some((pointer, target)) = pointer_to(ty) {
            return self.behind_pointer(pointer, target);
        }
        let bounds = Bounds::of(ty, self.sig, self.body)?;
        let uses = self.uses()?;
        match bounds.work {
            bounds::Work::Closure(_) => self.closure(bounds, &uses),
            _ if bounds.has("Copy") || (!uses.is_only_awaited && self.recurses(&bounds)) => None,
            bounds::Work::Future => Some(Work::Future),
            bounds::Work::IntoFuture => Some(Work::IntoFuture),
        }
    }

    fn uses(&self) -> Option<Uses> {
        Uses::of(self.name, self.body)
    }

    fn closure(&self, bounds: Bounds, uses: &Uses) -> Option<Work> {
        let callable = bounds.callable()?;
        let mut form = self.owner(&bounds, uses)?;
        // A wrapper is not `Copy`, but a reference to one is.
        if bounds.has("Copy") {
            let can_borrow = callable.kind == Kind::Fn
                && !callable.is_async
                && bounds.has("Sync")
                && !bounds.has_lifetime
                && !mentions(&self.sig.output, &["impl"]);
            form = can_borrow.then(|| Form::Borrowed {
                mutable: false,
                of: Box::new(form),
                target: None,
            })?;
        }
        // An async closure's wrapper has no signature to go by but the types of its arguments. One
        // that can be called again is an async closure itself, which is worth it only for a task.
        let is_beyond_us = callable.is_async
            && (callable.inputs.iter().any(has_borrow)
                || (callable.kind != Kind::FnOnce && !bounds.has_lifetime));
        (!is_beyond_us && !self.may_give_back(&callable, uses))
            .then(|| Work::Closure(Box::new(callable), form))
    }

    /// The form for a closure whose type is generic.
    fn owner(&self, bounds: &Bounds, uses: &Uses) -> Option<Form> {
        if uses.is_only_called {
            return Some(Form::Owned);
        }
        // Whether a returned future or closure is `Send` may depend on the parameter's real type.
        let shows_auto_traits =
            self.sig.asyncness.is_some() || mentions(&self.sig.output, &["impl"]);
        let can_erase = !shows_auto_traits
            && !bounds.has_lifetime
            && (bounds.has("Copy") || !bounds.has("Clone"))
            && bounds.callable().is_some_and(|callable| !callable.is_async);
        if can_erase {
            return Some(Form::Erased(bounds.auto_traits()));
        }
        (!self.recurses(bounds)).then_some(Form::Owned)
    }

    /// A method that calls a namesake with `'static` work is nearly always delegating.
    fn recurses(&self, bounds: &Bounds) -> bool {
        match Recursion::of(self.sig, self.body) {
            Recursion::Direct => true,
            Recursion::Namesake => !bounds.has_lifetime,
            Recursion::Unseen => false,
        }
    }

    /// A closure that is returned may be used again by another request, which must not see ours.
    fn may_give_back(&self, callable: &Callable, uses: &Uses) -> bool {
        callable.kind != Kind::FnOnce
            && !uses.is_only_called
            && mentions(&self.sig.output, &[&last_name(&callable.bound.path)])
    }

    fn behind_pointer(&self, pointer: &Ident, target: &Type) -> Option<Work> {
        let callable = Bounds::of(target, self.sig, self.body)?.callable()?;
        let uses = self.uses().filter(|_| !callable.is_async)?;
        // Another `Arc` would have another identity.
        let can_box_again = pointer == "Box"
            && matches!(plain_type(target), Type::TraitObject(_))
            && self.outlives_its_box(target)
            && !self.may_give_back(&callable, &uses);
        let form = match uses.is_only_called {
            true => Form::Owned,
            false => can_box_again.then_some(Form::SameBox)?,
        };
        Some(Work::Closure(Box::new(callable), form))
    }

    /// The wrapper is a local, so a reference to it must be allowed to end with the call.
    fn borrowed(&self, reference: &TypeReference) -> Option<Work> {
        let mutable = reference.mutability.is_some();
        let pointee = pointer_to(&reference.elem).map(|(_, target)| target);
        let bounds = Bounds::of(pointee.unwrap_or(&reference.elem), self.sig, self.body)?;
        let callable = bounds.callable().filter(|callable| {
            !callable.is_async
                && (callable.kind == Kind::Fn || (mutable && callable.kind == Kind::FnMut))
        })?;
        let uses = self.uses().filter(|_| !self.may_outlive_call(reference))?;

        // The wrapper holds the reference, and so meets fewer bounds than what that points to.
        let meets_bounds = pointee.is_none()
            && !bounds.has_lifetime
            && !(bounds.has("Clone") || bounds.has("Copy") || bounds.has("UnwindSafe"))
            && (mutable || bounds.has("Sync") || !bounds.has("Send"));
        let is_dyn = matches!(plain_type(&reference.elem), Type::TraitObject(_));
        let (of, target) = match (uses.is_only_called, meets_bounds, is_dyn) {
            (true, ..) => (Form::Owned, None),
            (false, true, true) => (Form::Owned, Some((*reference.elem).clone())),
            (false, true, false) => (self.owner(&bounds, &uses)?, None),
            (false, false, _) => return None,
        };
        Some(Work::Closure(
            Box::new(callable),
            Form::Borrowed { mutable, of: Box::new(of), target },
        ))
    }

    fn may_outlive_call(&self, reference: &TypeReference) -> bool {
        let output = &self.sig.output;
        let Some(lifetime) = &reference.lifetime else {
            let borrows_self = self.sig.receiver().is_some_and(|receiver| has_borrow(receiver));
            return mentions(output, &["impl"]) || (has_borrow(output) && !borrows_self);
        };
        // `#[async_trait]` names each elided lifetime.
        let name = lifetime.ident.to_string();
        !(name.starts_with("life") && mentions(output, &["async_trait"]))
            || mentions(output, &[&name])
    }

    /// A `Box<dyn Fn() -> T>` fits in another such box only if `T` is `'static`.
    fn outlives_its_box(&self, ty: &Type) -> bool {
        !any_ident(&bounds::type_arguments(ty), |name| {
            may_be_generic(name, self.sig) && !bounds::is_static(name, self.sig)
        })
    }
}

fn pointer_to(ty: &Type) -> Option<(&Ident, &Type)> {
    wrapped_type(ty).filter(|(name, _)| ["Box", "Arc", "Rc"].iter().any(|pointer| name == pointer))
}

/// By its looks. The generated code has the type confirm it.
fn is_boxed_future(ty: &Type) -> bool {
    let Type::Path(path) = ty else { return false };
    let pinned = wrapped_type(ty).filter(|(name, _)| *name == "Pin");
    let boxed = pinned.and_then(|(_, pointer)| pointer_to(pointer));
    matches!(last_name(&path.path).as_str(), "BoxFuture" | "LocalBoxFuture")
        || boxed
            .is_some_and(|(_, target)| mentions(target, &["dyn"]) && mentions(target, &["Future"]))
}
