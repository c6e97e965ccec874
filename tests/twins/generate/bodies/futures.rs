//! Async blocks, and the ways to run or abandon a future.

use super::ownership::{Capturing, Kind, Signature, Type, Use};
use super::patterns::Argument;
use super::{Flow, Writer};
use crate::text::keyword;

impl Writer {
    /// Runs a future to its end, or drops it on the way.
    pub(super) fn run(&mut self, future: &str) -> String {
        match self.rng.u32(..5) {
            0 => format!("poll_at_most({}, {future}).unwrap_or(0)", self.rng.u32(..3)),
            1 if self.rng.bool() => self.disguised("polling::block_on", future),
            1.. if self.flow.can_await => format!("{future}.await"),
            _ => format!("block_on({future})"),
        }
    }

    pub(super) fn pause(&mut self) -> Option<String> {
        self.flow.can_await.then(|| "pause().await;".to_owned())
    }

    fn async_block(&mut self, capturing: Capturing, returns_result: bool) -> (String, Type) {
        let flow = Flow { can_await: true, returns_result, in_loop: false };
        let (body, of) = self.capturing(capturing, flow, |_| Kind::Future, Self::body);
        (format!("async {}{body}", keyword(capturing.is_move, "move ")), of)
    }

    pub(super) fn let_future(&mut self) -> Option<String> {
        let capturing = self.any_capturing(Use::Take);
        let (future, of) = self.async_block(capturing, false);
        let future = if self.one_in(4) { format!("Box::pin({future})") } else { future };
        self.let_(&future, of)
    }

    pub(super) fn run_variable(&mut self) -> Option<String> {
        let (place, _) = self.variable(|of| (of.kind == Kind::Future).then_some(Use::Take))?;
        Some(self.run(&place))
    }

    pub(super) fn run_literal(&mut self) -> Option<String> {
        let (capturing, returns_result) = (self.any_capturing(Use::Take), self.rng.bool());
        let (future, _) = self.async_block(capturing, returns_result);
        Some(match (returns_result, self.flow.can_await) {
            (false, _) => self.run(&future),
            (true, true) => format!("either({future}.await)"),
            (true, false) => format!("either(block_on({future}))"),
        })
    }

    /// Each future gets its own copy of what it uses, and outlives the call that made it.
    pub(super) fn map_to_futures(&mut self) -> Option<String> {
        let of = self.pick(&Argument::ALL);
        let items = [self.argument(of), self.argument(of)].join(", ");
        let outer = self.any_capturing(Use::Read);
        let kind = |call| Kind::Closure(Signature { argument: Some(of), is_async: true, call });
        let (closure, _) = self.capturing(outer, Flow::default(), kind, |writer| {
            let pattern = writer.pattern(of);
            let inner = Capturing { is_move: true, limit: Some(Use::Take), ..outer };
            let (future, _) = writer.async_block(inner, false);
            format!("{}|{pattern}| {future}", keyword(outer.is_move, "move "))
        });
        Some(self.run(&format!("in_turn([{items}].into_iter().map({closure}).collect())")))
    }

    /// An async closure is also a plain `FnMut`, as long as its futures borrow nothing from it.
    pub(super) fn pass_async_closure_as_plain(&mut self) -> Option<String> {
        let argument = (!self.one_in(4)).then(|| self.pick(&Argument::ALL));
        let mut wanted =
            self.wanted(Signature { argument, is_async: true, call: Use::Read }, false);
        wanted.capturing.is_move = false;
        wanted.capturing.limit = self.rng.bool().then_some(Use::Read);
        let (closure, _) = self.closure(wanted);
        let future = match argument {
            None => format!("retry({closure})"),
            Some(of) => {
                let items = [self.argument(of), self.argument(of)].join(", ");
                format!("stream::iter([{items}]).then({closure}).fold(0, add)")
            }
        };
        Some(self.run(&future))
    }
}
