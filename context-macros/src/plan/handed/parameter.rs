//! Chooses the form for one parameter, from its type and from what the body does with it.

use proc_macro2::{Ident, TokenStream};
use syn::{Signature, Type, TypeReference};

use super::bounds::{self, Bounds, Callable, Kind};
use super::uses::{Recursion, Uses};
use super::work::{Borrow, Closure, Owner, Reuse, Work};
use crate::carry::gives_to_pool;
use crate::names;
use crate::syntax::{
    any_ident, has_borrow, last_name, may_be_generic, mentions, plain_type, starts_uppercase,
    wrapped_type,
};

pub(super) struct Parameter<'a> {
    pub(super) sig: &'a Signature,
    pub(super) body: &'a TokenStream,
    pub(super) name: &'a Ident,
}

impl Parameter<'_> {
    pub(super) fn work(&self, ty: &Type) -> Option<Work> {
        let ty = plain_type(ty);
        if let Type::Reference(reference) = ty {
            return self.borrowed(reference);
        }
        if is_boxed_future(ty) {
            return Some(if self.uses()?.is_only_awaited {
                Work::Future
            } else {
                Work::BoxedFuture
            });
        }
        if let Some((pointer, target)) = pointer_to(ty) {
            return self.behind_pointer(pointer, target);
        }
        let bounds = Bounds::of(ty, self.sig, self.body)?;
        let uses = self.uses()?;
        match bounds.work {
            bounds::Work::Closure(_) => self.wrapped(
                &bounds,
                &uses,
                bounds.has_lifetime,
                self.generic_closure(&bounds, &uses),
            ),
            _ if bounds.has("Copy") || (!uses.is_only_awaited && self.recurses(&bounds)) => None,
            bounds::Work::Future => Some(Work::Future),
            bounds::Work::IntoFuture => Some(Work::IntoFuture),
        }
    }

    fn uses(&self) -> Option<Uses> {
        Uses::of(self.name, self.body)
    }

    fn is_plain(&self) -> bool {
        self.sig.asyncness.is_none() && !mentions(&self.sig.output, &["async_trait"])
    }

    /// An async entry is no such place, since it may itself be moved away from its caller.
    fn stays_in_place(&self, callable: &Callable, uses: &Uses) -> bool {
        self.is_plain()
            && uses.is_called_directly
            && !callable.is_async
            && !self.gives_future(callable, uses)
    }

    fn gives_future(&self, callable: &Callable, uses: &Uses) -> bool {
        let output = callable.output.as_ref().filter(|_| uses.is_only_called && !callable.is_async);
        output.and_then(|ty| Bounds::of(ty, self.sig, self.body)).is_some_and(|bounds| {
            matches!(bounds.work, bounds::Work::Future) && !bounds.has("Copy")
        })
    }

    /// `can_be_stored` is whether the parameter's type lets it outlive the caller.
    fn wrapped(
        &self,
        bounds: &Bounds,
        uses: &Uses,
        can_be_stored: bool,
        form: Option<(Owner, Option<Borrow>)>,
    ) -> Option<Work> {
        let callable = bounds.callable()?;
        let is_reusable =
            callable.kind != Kind::FnOnce || bounds.has("Clone") || bounds.has("Copy");
        let returns_opaque = mentions(&self.sig.output, &["impl"]);
        // A closure that is given back is not run by the entry, and an opaque result may not be
        // allowed to capture the lifetimes that the wrapper names.
        let may_be_returned = (is_reusable
            && !uses.is_only_called
            && mentions(&self.sig.output, &[&last_name(&callable.bound.path)]))
            || (returns_opaque && bounds::names_outer_lifetime(&callable));
        let Some((owner, borrow)) =
            form.filter(|_| !may_be_returned && !self.stays_in_place(&callable, uses))
        else {
            return self.is_plain().then_some(Work::InPlace);
        };
        let reuse = match (is_reusable, can_be_stored) {
            (false, _) => Reuse::Never,
            (true, false) => Reuse::Lent,
            (true, true) => Reuse::Stored,
        };
        let gives_future = self.gives_future(&callable, uses);
        let is_job = !uses.is_only_called && gives_to_pool(self.sig, self.body, self.name);
        Some(Work::Closure(Box::new(Closure {
            callable,
            owner,
            borrow,
            reuse,
            gives_future,
            is_job,
        })))
    }

    fn generic_closure(&self, bounds: &Bounds, uses: &Uses) -> Option<(Owner, Option<Borrow>)> {
        let callable = bounds.callable()?;
        if callable.is_async && !self.can_wrap_async(&callable, bounds) {
            return None;
        }
        let owner = self.owner(bounds, uses)?;
        if !bounds.has("Copy") {
            return Some((owner, None));
        }
        // A wrapper is not `Copy`, but a reference to one is.
        let can_borrow = callable.kind == Kind::Fn
            && !callable.is_async
            && bounds.has("Sync")
            && !bounds.has_lifetime
            && !mentions(&self.sig.output, &["impl"]);
        can_borrow.then_some((owner, Some(Borrow { mutable: false, target: None })))
    }

    /// The wrapper has no signature to go by but the types of its arguments, so those must hide no
    /// lifetime. One that can be called again borrows the closure across its `.await`, and is worth
    /// that only for a task.
    fn can_wrap_async(&self, callable: &Callable, bounds: &Bounds) -> bool {
        let may_hide_lifetime = |name: &Ident| {
            starts_uppercase(&name.to_string())
                && name != "String"
                && !may_be_generic(name, self.sig)
        };
        let can_borrow = match callable.kind {
            Kind::FnOnce => true,
            Kind::FnMut => bounds.has_lifetime,
            Kind::Fn => bounds.has_lifetime && bounds.has("Sync"),
        };
        can_borrow
            && !callable.inputs.iter().any(|ty| has_borrow(ty) || any_ident(ty, may_hide_lifetime))
    }

    /// For a closure whose type is generic.
    fn owner(&self, bounds: &Bounds, uses: &Uses) -> Option<Owner> {
        if uses.is_only_called {
            return Some(Owner::Closure);
        }
        let can_leave_thread = bounds.has("Send") || bounds.has("Sync");
        // Whether a returned future or closure is `Send` may depend on the parameter's real type.
        let shows_auto_traits =
            self.sig.asyncness.is_some() || mentions(&self.sig.output, &["impl"]);
        let can_erase = (!shows_auto_traits
            || (self.sig.asyncness.is_some() && bounds.has("Send") && bounds.has("Sync")))
            && !bounds.has_lifetime
            && (bounds.has("Copy") || !bounds.has("Clone"))
            && bounds.callable().is_some_and(|callable| !callable.is_async);
        match can_leave_thread || bounds.has_lifetime {
            false => None,
            true if self.recursion() == Recursion::Direct => None,
            true if can_erase => Some(Owner::Erased(bounds.auto_traits())),
            true => (!self.recurses(bounds)).then_some(Owner::Closure),
        }
    }

    fn recursion(&self) -> Recursion {
        Recursion::of(self.sig, self.body)
    }

    /// To pass `'static` work to a field's method of the same name is nearly always to delegate.
    fn recurses(&self, bounds: &Bounds) -> bool {
        match self.recursion() {
            Recursion::Direct | Recursion::OnVariable => true,
            Recursion::Namesake => !bounds.has_lifetime,
            Recursion::Unseen => false,
        }
    }

    fn behind_pointer(&self, pointer: &Ident, target: &Type) -> Option<Work> {
        let bounds = Bounds::of(target, self.sig, self.body)?;
        let callable = bounds.callable().filter(|callable| !callable.is_async)?;
        let uses = self.uses()?;
        let named = bounds::named_types(&callable, self.sig);
        let owner = match named {
            _ if uses.is_only_called => Some(Owner::Closure),
            // Another `Arc` would have another identity, and its wrapper other owners.
            Some(named)
                if pointer == "Box" && matches!(plain_type(target), Type::TraitObject(_)) =>
            {
                Some(Owner::SameBox { auto_traits: bounds.auto_traits(), named })
            }
            _ => None,
        };
        self.wrapped(&bounds, &uses, true, owner.map(|owner| (owner, None)))
    }

    /// The wrapper is a local, so a reference to it must be allowed to end with the call.
    fn borrowed(&self, reference: &TypeReference) -> Option<Work> {
        let mutable = reference.mutability.is_some();
        let pointee = pointer_to(&reference.elem).map(|(_, target)| target);
        let bounds = Bounds::of(pointee.unwrap_or(&reference.elem), self.sig, self.body)?;
        bounds.callable().filter(|callable| {
            !callable.is_async
                && (callable.kind == Kind::Fn || (mutable && callable.kind == Kind::FnMut))
        })?;
        let uses = self.uses()?;

        // The wrapper holds the reference, and so meets fewer bounds than what that points to.
        let meets_bounds = pointee.is_none()
            && !bounds.has_lifetime
            && !(bounds.has("Clone") || bounds.has("Copy") || bounds.has("UnwindSafe"))
            && (mutable || bounds.has("Sync") || !bounds.has("Send"));
        let is_dyn = matches!(plain_type(&reference.elem), Type::TraitObject(_));
        let owner = match uses.is_only_called {
            _ if self.may_outlive_call(reference) => None,
            true => Some(Owner::Closure),
            false if !meets_bounds => None,
            false => {
                self.owner(&bounds, &uses).map(|owner| if is_dyn { Owner::Closure } else { owner })
            }
        };
        let target = (is_dyn && !uses.is_only_called).then(|| (*reference.elem).clone());
        self.wrapped(
            &bounds,
            &uses,
            false,
            owner.map(|owner| (owner, Some(Borrow { mutable, target }))),
        )
    }

    fn may_outlive_call(&self, reference: &TypeReference) -> bool {
        let output = &self.sig.output;
        let Some(lifetime) = &reference.lifetime else {
            let borrows_self = self.sig.receiver().is_some_and(has_borrow);
            return mentions(output, &["impl"]) || (has_borrow(output) && !borrows_self);
        };
        // `#[async_trait]` names each elided lifetime.
        let name = lifetime.ident.to_string();
        !(name.starts_with("life") && mentions(output, &["async_trait"]))
            || mentions(output, &[&name])
    }
}

fn pointer_to(ty: &Type) -> Option<(&Ident, &Type)> {
    wrapped_type(ty).filter(|(name, _)| names::POINTERS.iter().any(|pointer| name == pointer))
}

/// By its looks. The generated code has the type confirm it.
fn is_boxed_future(ty: &Type) -> bool {
    let Type::Path(path) = ty else { return false };
    let pinned = wrapped_type(ty).filter(|(name, _)| *name == "Pin");
    let boxed = pinned.and_then(|(_, pointer)| pointer_to(pointer));
    names::BOXED_FUTURES.contains(&last_name(&path.path).as_str())
        || boxed
            .is_some_and(|(_, target)| mentions(target, &["dyn"]) && mentions(target, &["Future"]))
}
