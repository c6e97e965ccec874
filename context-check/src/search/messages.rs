//! Envelopes that leave types behind, and codecs, whose snapshots have the types given to them.

use super::context::{Context, Kind, Place, Type, Types};
use super::pass::{Pass, Sort};
use super::trail::{Cursor, Loss, Switch};
use super::value::{Policy, Token, Value};

impl Pass<'_> {
    /// The envelopes of the type `wrapper` in `value`, each with only the types that it `keeps`.
    pub fn narrow_message(
        &mut self,
        cursor: &Cursor,
        wrapper: Type,
        value: Value,
        keeps: impl Fn(&Type) -> bool,
    ) -> Value {
        self.wrappers_in(value, wrapper).tokens().fold(Value::NONE, |all, source| {
            let Token::Wrapped { policy, inner, .. } = *source else { return all };
            all.and(self.remake(cursor, source.into(), |place| {
                let place = place.replacing(place.types.only(&keeps)).into();
                Token::Wrapped { wrapper, policy, place, inner }
            }))
        })
    }

    pub fn add_to_codec(
        &mut self,
        cursor: &Cursor,
        codec: Type,
        value: Value,
        added: &Types,
    ) -> Value {
        let earlier = types_of(value.only(|token| token.is_wrapper(codec)));
        let place = Place::default().replacing(earlier.and(added)).into();
        let policy = Policy::Exact(place);
        self.make(cursor, Token::Wrapped { wrapper: codec, policy, place, inner: Value::NONE })
    }

    pub fn decode(&mut self, cursor: &Cursor, codec: Type, value: Value) -> Value {
        let types = types_of(self.wrappers_in(value, codec));
        let maker = cursor.switched(Context::clone(&cursor.context), Switch::Lost(Loss::Decoded));
        self.make(&maker, self.snapshot(cursor, Place::empty(Kind::Scope).with(&types)))
    }

    /// If the trail is lost, all that the program makes.
    pub fn wrappers_in(&mut self, value: Value, wrapper: Type) -> Value {
        let followed = value.only(|token| token.is_wrapper(wrapper));
        if followed.is_empty() { self.any(Sort::Wrapper(wrapper)) } else { followed }
    }
}

fn types_of(codecs: Value) -> Types {
    let each = codecs.tokens().filter_map(|token| Some(token.place()?.types.clone()));
    each.reduce(|one, other| one.or(&other)).unwrap_or_default()
}
