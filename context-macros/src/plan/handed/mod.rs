//! Which of an entry's parameters are work that it must win over, and in what form.
//!
//! Such a parameter is rebound to a wrapper, which usually has another type. So it is chosen only
//! where the signature and the body show that nothing depends on the type that it had.

mod bounds;
mod parameter;
mod uses;
mod work;

use proc_macro2::{Ident, TokenStream};
use syn::{FnArg, Pat, PatType, Signature};

pub(crate) use self::bounds::{Callable, Kind};
use self::parameter::Parameter;
pub(crate) use self::work::{Borrow, Closure, Owner, Reuse, Work};
use crate::plan::init::Init;
use crate::syntax::{cfg_attributes, is_unbound, mentions_variable};

pub(crate) struct HandedParam {
    /// Among the signature's inputs.
    pub(crate) index: usize,
    pub(crate) name: Ident,
    pub(crate) binding: PatType,
    pub(crate) work: Work,
}

impl HandedParam {
    pub(crate) fn is_job(&self) -> bool {
        matches!(&self.work, Work::Closure(closure) if closure.is_job)
    }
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
        Some(HandedParam { index, name: name.clone(), binding: param.clone(), work })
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
