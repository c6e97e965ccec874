//! What the runtime's marked functions do to the context.

use super::calls::Outcome;
use super::context::{Context, Effect, Kind, Place, Presence, Type, Types, Work};
use super::interned::Interned;
use super::pass::{Pass, Sort};
use super::trail::{Cursor, Loss, Miss, Switch};
use super::value::{Policy, Token, Value};
use crate::graph::{FunctionId, Marked};
use crate::ir::names;
use crate::libraries::{Mark, runtime};

impl Pass<'_> {
    pub fn call_marked(
        &mut self,
        cursor: &mut Cursor,
        function: FunctionId,
        marked: &Marked,
        arguments: &[Value],
    ) -> Outcome {
        let ty = |index: usize| Type::from(marked.types[index].clone());
        let (context, all) = (cursor.context, Value::all(arguments).without_answers());
        let first = arguments.first().copied().unwrap_or_default();
        let wrap = |policy, place| Token::Wrapped { wrapper: ty(0), policy, place, inner: all };
        // Our own crates use snapshots to do what the marks around those uses have said already.
        let is_in_ours = runtime::is_ours(self.name_at(cursor).defining_crate);
        let result = match marked.mark {
            Mark::Reads => self.read(cursor, ty(0)),
            Mark::Probes if context.presence_of(ty(0)) == Presence::Present => Value::NONE,
            Mark::Probes => Interned::from(Token::Answer { ty: ty(0), is_negated: false }).into(),

            Mark::Installs
            | Mark::Isolates
            | Mark::SetsDefault
            | Mark::StartsMain
            | Mark::Enters
            | Mark::EntersJob
            | Mark::Restores => {
                *cursor = self.after_statement(*cursor, marked, all);
                Value::NONE
            }

            Mark::Captures => self.make(
                cursor,
                Token::Capture { maker: self.function_at(cursor), place: context.place },
            ),
            Mark::CapturesForCall => self.capture_for_call(cursor, all),
            Mark::Wraps => self.make(cursor, wrap(Policy::Follows, context.place)),
            Mark::WrapsAdding => {
                self.make(cursor, wrap(Policy::FollowsAndAdds(ty(1)), context.place))
            }
            Mark::WrapsReturned => self.make(cursor, wrap(Policy::Merges, context.place)),
            Mark::WrapsWithSnapshot if !is_in_ours => self.bind(cursor, ty(0), arguments),
            Mark::WrapsExactly | Mark::WrapsWithSnapshot => {
                self.make(cursor, wrap(Policy::Exact(context.place), context.place))
            }
            Mark::WrapsMessage => {
                let whole = wrap(Policy::Exact(context.place), context.place);
                let whole = self.make(cursor, whole);
                match context.place.types.possible.contains(&ty(1)) {
                    true => self.narrow_message(cursor, ty(0), whole, |kept| *kept != ty(1)),
                    false => whole,
                }
            }
            Mark::NarrowsMessage => {
                let listed = Vec::from_iter(names::list_items(&marked.types[1]));
                self.narrow_message(cursor, ty(0), first, |kept| listed.contains(&kept.as_str()))
            }
            Mark::RemovesFromMessage => {
                self.narrow_message(cursor, ty(0), first, |kept| *kept != ty(1))
            }
            Mark::AddsToCodec => self.add_to_codec(cursor, ty(0), first, &Types::of(ty(1))),
            Mark::MayAddToCodec => self.add_to_codec(cursor, ty(0), first, &Types::possibly(ty(1))),
            Mark::DecodesSnapshot => self.decode(cursor, ty(0), first),
            Mark::WrapsWithCapture | Mark::WrapsPinned => {
                let captures = self.captures_in(cursor, first);
                self.remake(cursor, captures, |place| {
                    wrap(
                        if marked.mark == Mark::WrapsPinned {
                            Policy::Exact(place)
                        } else {
                            Policy::Follows
                        },
                        place,
                    )
                })
            }
            Mark::Resumes => self.resume(cursor, ty(0), arguments, |pass, cursor, arguments| {
                pass.visit(cursor, function, arguments).result
            }),

            Mark::HandsOver => {
                let handover = self.make(cursor, Token::Handover(context));
                return Outcome { result: handover, stored: vec![handover] };
            }
            Mark::RunsHanded => return self.visit(&mut handed(*cursor, all), function, arguments),
            Mark::RunsAdding => {
                return self.visit_within(
                    cursor,
                    cursor.under(context.adding(&Types::of(ty(0)))),
                    function,
                    arguments,
                );
            }
            Mark::RunsDetached => {
                let inside = cursor.switched(
                    context.opening(Place::empty(Kind::Scope), Effect::Replaces),
                    Switch::Lost(Loss::Detached),
                );
                return self.visit_within(cursor, inside, function, arguments);
            }
            Mark::RunsSnapshot if is_in_ours => return self.visit(cursor, function, arguments),
            Mark::RunsSnapshot => self.run_snapshot(cursor, function, arguments),
            Mark::Snapshot(_) if is_in_ours => Value::NONE,
            Mark::Snapshot(change) => self.change_snapshot(
                cursor,
                change,
                marked.types.first().cloned().map(Type::from),
                arguments,
            ),

            Mark::MakesLayer(kind) => self.make_layer(
                cursor,
                function,
                kind,
                marked.types.first().cloned().map(Type::from),
                arguments,
            ),
            Mark::RunsLayer => self.run_layer(cursor, marked, first),
            Mark::WrapsBody => self.wrap_body(cursor, ty(0), all),
            Mark::ResumesLayer => self.resume_layer(cursor, function, marked, first),
            // These are visited by `run_layer` and `call_strays`.
            Mark::CallsInner | Mark::FreesValue => Value::NONE,
        };
        result.into()
    }

    fn read(&mut self, cursor: &Cursor, ty: Type) -> Value {
        let presence = cursor.context.presence_of(ty);
        if presence != Presence::Present {
            self.trail.misses.push(Miss { site: cursor.site, ty, presence });
        }
        Value::NONE
    }

    /// Visits under `inside`. The defaults that are set there outlast it.
    fn visit_within(
        &mut self,
        cursor: &mut Cursor,
        mut inside: Cursor,
        function: FunctionId,
        arguments: &[Value],
    ) -> Outcome {
        let outcome = self.visit(&mut inside, function, arguments);
        *cursor = cursor.under(Context {
            defaults: inside.context.defaults,
            ..Context::clone(&cursor.context)
        });
        outcome
    }

    fn after_statement(&mut self, cursor: Cursor, marked: &Marked, arguments: Value) -> Cursor {
        let context = cursor.context;
        let named = || Types::of(marked.types[0].clone().into());
        match marked.mark {
            Mark::Installs => cursor.under(context.adding(&named())),
            Mark::SetsDefault => cursor.under(Context {
                defaults: context.defaults.and(&named()).into(),
                ..Context::clone(&context)
            }),
            Mark::StartsMain if context.place.kind > Kind::Scope => cursor,
            Mark::StartsMain => cursor.under(context.opening(
                Place { kind: Kind::Main, ..Place::clone(&context.place) },
                Effect::Extends,
            )),
            Mark::Isolates => {
                let listed = names::list_items(&marked.types[0])
                    .map(|name| Types::of(name.to_owned().into()));
                let kept = listed.fold(Types::default(), |all, one| all.and(&one));
                let place = context
                    .place
                    .replacing(context.place.types.only(|ty| kept.certain.contains(ty)));
                cursor.switched(
                    context.opening(place, Effect::Isolates),
                    Switch::Isolate { location: cursor.site.location, kept: kept.into() },
                )
            }
            Mark::Enters | Mark::EntersJob => {
                self.enter(cursor, arguments, marked.mark == Mark::EntersJob)
            }
            _ => {
                let at_start = self.trail.visits[cursor.site.visit].context;
                let mut restored = cursor
                    .under(Context { defaults: context.defaults, ..Context::clone(&at_start) });
                restored.site.switch = None;
                restored
            }
        }
    }

    /// The captures in `value` that belong to the closure at `cursor`.
    fn captures_in(&mut self, cursor: &Cursor, value: Value) -> Value {
        let (graph, closure) = (self.graph, self.function_at(cursor));
        let makers = self
            .known
            .capturers
            .entry(closure)
            .or_insert_with(|| graph.capturers_around(closure))
            .clone();
        let made_by = |function: &FunctionId| {
            value.only(|token| matches!(token, Token::Capture { maker, .. } if maker == function))
        };
        let followed = makers.iter().map(made_by).find(|captures| !captures.is_empty());
        followed
            .or_else(|| {
                makers
                    .iter()
                    .map(|maker| self.any(Sort::Capture(*maker)))
                    .find(|any| !any.is_empty())
            })
            .unwrap_or_default()
    }

    fn enter(&mut self, cursor: Cursor, value: Value, is_job: bool) -> Cursor {
        let captures = self.captures_in(&cursor, value);
        let (mut kept_own, mut contexts) = (Value::NONE, Vec::new());
        for (capture, own) in captures.tokens().filter_map(|token| Some((token, token.place()?))) {
            let winner = cursor.context.winning_over(own, Work::Closure).filter(|_| !is_job);
            kept_own = if winner.is_none() { kept_own.and(capture.into()) } else { kept_own };
            contexts.push(winner.unwrap_or_else(|| cursor.context.moved_to(own)));
        }
        match contexts.into_iter().reduce(|one, other| one.either(&other)) {
            // A handover enters a capture of its own, which its mark has accounted for.
            None if runtime::is_ours(self.name_at(&cursor).defining_crate) => cursor,
            None => unfollowed(cursor),
            Some(context) if kept_own.is_empty() => cursor.under(context),
            Some(context) => cursor.switched(context, Switch::Into(kept_own)),
        }
    }

    /// It stays as it is, unless the closure would see its caller's values over its own.
    fn capture_for_call(&mut self, cursor: &Cursor, value: Value) -> Value {
        let captures = self.captures_in(cursor, value);
        captures.tokens().fold(Value::NONE, |all, capture| {
            let Token::Capture { maker, place } = *capture else { return all };
            all.and(match cursor.context.winning_over(place, Work::Closure) {
                Some(winner) if !cursor.context.covers.contains_key(&place) => {
                    self.make(cursor, Token::Capture { maker, place: winner.place })
                }
                _ => capture.into(),
            })
        })
    }

    /// Makes a token of the context that each of `sources` remembers.
    pub fn remake(
        &mut self,
        cursor: &Cursor,
        sources: Value,
        token: impl Fn(Interned<Place>) -> Token,
    ) -> Value {
        if sources.is_empty() {
            let lost = unfollowed(*cursor);
            return self.make(&lost, token(lost.context.place));
        }
        let places = sources.tokens().filter_map(|source| Some((source, source.place()?)));
        places.fold(Value::NONE, |all, (source, place)| {
            let from_source =
                cursor.switched(Context::clone(&cursor.context), Switch::Into(source.into()));
            all.and(self.make(&from_source, token(place)))
        })
    }

    /// Calls `run` for each `wrapper` among the arguments, under its context and with it unwrapped.
    pub fn resume(
        &mut self,
        cursor: &mut Cursor,
        wrapper: Type,
        arguments: &[Value],
        run: impl Fn(&mut Self, &mut Cursor, &[Value]) -> Value,
    ) -> Value {
        let followed = Value::all(arguments).only(|token| token.is_wrapper(wrapper));
        let wrappers = self.wrappers_in(followed, wrapper);
        if wrappers.is_empty() {
            return run(self, &mut unfollowed(*cursor), arguments);
        }
        let mut result = Value::NONE;
        for token in wrappers.tokens() {
            let unwrapped = arguments.iter().enumerate().map(|(index, value)| {
                if value.contains(token) || (index == 0 && followed.is_empty()) {
                    token.inner()
                } else {
                    *value
                }
            });
            let mut inside = resumed(*cursor, token);
            result = result.and(run(self, &mut inside, &Vec::from_iter(unwrapped)));
            *cursor = cursor.under(Context {
                defaults: inside.context.defaults,
                ..Context::clone(&cursor.context)
            });
        }
        result
    }
}

fn resumed(cursor: Cursor, token: Interned<Token>) -> Cursor {
    let Token::Wrapped { policy, place, .. } = *token else { return cursor };
    let (context, into) = (cursor.context, Switch::Into(token.into()));
    let follows = || match context.winning_over(place, Work::Future) {
        Some(winner) => cursor.under(winner),
        None => cursor.switched(context.moved_to(place), into),
    };
    match policy {
        Policy::Follows => follows(),
        Policy::FollowsAndAdds(ty) => follows().under(follows().context.adding(&Types::of(ty))),
        Policy::Merges => {
            let mut merged = context.opening(place.merged(&context.place), Effect::Extends);
            merged.covers.insert(place, Effect::Extends);
            cursor.switched(merged, into)
        }
        Policy::Exact(made_in) => {
            let mut exact = context.opening(Place::clone(&place), Effect::Replaces);
            exact.covers.insert(made_in, Effect::Replaces);
            cursor.switched(exact, into)
        }
    }
}

/// Inside work that an entry was handed, which has the entry's types wherever it runs.
fn handed(cursor: Cursor, value: Value) -> Cursor {
    let handovers = value.only(|token| matches!(token, Token::Handover(_)));
    if handovers.is_empty() {
        return unfollowed(cursor);
    }
    let mut context = Context::clone(&cursor.context);
    for token in handovers.tokens() {
        let Token::Handover(entry) = *token else { continue };
        context = context.opening(context.place.merged(&entry.place), Effect::Extends);
        context.covers.extend(entry.covers.iter().chain([(&entry.place, &Effect::Extends)]));
    }
    cursor.switched(context, Switch::Into(handovers))
}

pub fn unfollowed(cursor: Cursor) -> Cursor {
    cursor.switched(
        cursor.context.moved_to(Place::empty(Kind::Unknown).into()),
        Switch::Lost(Loss::Unfollowed),
    )
}
