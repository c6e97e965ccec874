//! Calls that are not looked into.
//!
//! Such a function may return anything that it is given, and keep it in its receiver.

use super::frame::Frame;
use crate::domain::{Atom, Base, Pointer, Record, Value, WORD};
use crate::graph::FunctionId;
use crate::ir::UNBOUNDED;

/// How many bytes of a field are taken to be given, where its size is not known. What lies beyond
/// is more likely another field. If not, its code is still found by its type.
const ASSUMED_SIZE: u32 = 4 * WORD;

/// A type that keeps values behind raw pointers, so that its code can't be followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Container {
    /// The size of the receiver, if it is known.
    pub size: Option<u32>,
    /// Whether the receiver is one of several handles to the contents, as a channel's sender is.
    pub is_handle: bool,
}

fn with_size(value: Value, known: Option<u32>, assumed: u32) -> Value {
    value.map_pointers(|pointer| match known {
        Some(size) => pointer.narrowed(size).into(),
        None if pointer.size == UNBOUNDED && pointer.offset > 0 => pointer.narrowed(assumed).into(),
        None => pointer.into(),
    })
}

impl Frame<'_, '_> {
    /// Takes a function as opaque, knowing only which types it can name.
    pub(super) fn skip(&mut self, function: FunctionId, arguments: &[Value]) -> Record {
        if self.graph().relays(function) {
            self.assume_work_is_run(function, arguments);
        }
        self.call_unseen(Some(function), self.engine.models.container(function), arguments)
    }

    pub fn call_opaque(&mut self, container: Option<Container>, arguments: &[Value]) -> Record {
        self.call_unseen(None, container, arguments)
    }

    fn call_unseen(
        &mut self,
        function: Option<FunctionId>,
        container: Option<Container>,
        arguments: &[Value],
    ) -> Record {
        let Some((receiver, others)) = arguments.split_first() else { return Record::EMPTY };
        let receiver = with_size(*receiver, container.and_then(|it| it.size), ASSUMED_SIZE);
        let given =
            self.flattened(others.iter().map(|it| with_size(*it, None, ASSUMED_SIZE)).collect());
        let held = self.flattened(receiver);
        let [given, held] = [given, held].map(|it| function.map_or(it, |by| self.seen_by(by, it)));
        let kept = if container.is_some() { given } else { given.only_tokens(|_| true) };
        self.keep_in_receiver(container, arguments, kept);
        // The receiver may be a hasher or a writer, from which a cache's key is later taken.
        self.label(receiver, given.weakened());

        // The result may be a pointer into the receiver, to be written through.
        let inside = receiver.map_pointers(|pointer| pointer.blurred().into());
        let inside =
            inside.only(|atom| matches!(atom, Atom::Pointer(Pointer { base: Base::Local(_), .. })));
        match container {
            Some(Container { is_handle: true, .. }) => Record::filled(held),
            Some(_) => Record::filled(held.join(given).join(inside)),
            None => Record::filled(held.join(given)).with(Record::of_words(&[inside])),
        }
    }

    pub(super) fn keep_in_receiver(
        &mut self,
        container: Option<Container>,
        arguments: &[Value],
        kept: Value,
    ) {
        let (Some(receiver), false) = (arguments.first(), kept.is_empty()) else { return };
        let mut to = with_size(*receiver, container.and_then(|it| it.size), WORD);
        if let Some(Container { is_handle: true, size }) = container {
            let handles = self.read(to, size.unwrap_or(ASSUMED_SIZE)).all();
            let objects = self.flattened(handles).only(|atom| matches!(atom, Atom::Pointer(_)));
            to = if objects.is_empty() { to } else { objects };
        }
        let to = to.map_pointers(|pointer| pointer.blurred().into());
        if to.pointers().next().is_some() {
            self.add(to, Record::filled(kept));
        }
    }
}
