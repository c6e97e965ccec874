//! Snapshots, which are followed as values with the types that they hold.

use super::context::{Context, Effect, Kind, Place, Type, Types};
use super::marks::unfollowed;
use super::pass::{Pass, Sort};
use super::trail::{Cursor, Loss, Switch};
use super::value::{Policy, Token, Value};
use crate::graph::FunctionId;
use crate::libraries::SnapshotChange;

impl Pass<'_> {
    /// The snapshots in an argument. One whose trail is lost has the types that all snapshots have,
    /// and may have those that any has.
    fn snapshots_in(&mut self, cursor: &Cursor, argument: Option<&Value>) -> Value {
        let followed = argument.map_or(Value::NONE, |value| {
            value.only(|token| matches!(token, Token::Snapshot { .. }))
        });
        if !followed.is_empty() {
            return followed;
        }
        let any = self.any(Sort::Snapshot);
        let places = any
            .tokens()
            .filter_map(|token| token.place())
            .filter(|place| place.kind != Kind::Unreachable);
        let (place, maker) =
            match places.map(|place| place.types.clone()).reduce(|one, other| one.or(&other)) {
                Some(types) => (
                    Place::default().replacing(types),
                    cursor.switched(Context::clone(&cursor.context), Switch::Into(any)),
                ),
                None => (Place::empty(Kind::Unknown), unfollowed(*cursor)),
            };
        self.make(&maker, self.snapshot(cursor, place))
    }

    pub fn snapshot(&self, cursor: &Cursor, place: Place) -> Token {
        Token::Snapshot {
            place: place.into(),
            made_at: (self.function_at(cursor), cursor.site.location),
        }
    }

    pub fn change_snapshot(
        &mut self,
        cursor: &Cursor,
        change: SnapshotChange,
        ty: Option<Type>,
        arguments: &[Value],
    ) -> Value {
        let added = match change {
            SnapshotChange::Takes => {
                return self
                    .make(cursor, self.snapshot(cursor, Place::clone(&cursor.context.place)));
            }
            SnapshotChange::Empties => {
                let maker =
                    cursor.switched(Context::clone(&cursor.context), Switch::Lost(Loss::Snapshot));
                return self.make(&maker, self.snapshot(cursor, Place::empty(Kind::Scope)));
            }
            SnapshotChange::Adds => ty.map(Types::of).unwrap_or_default(),
            SnapshotChange::Removes => Types::default(),
            SnapshotChange::Joins => {
                let fallbacks = self
                    .snapshots_in(cursor, arguments.get(1))
                    .tokens()
                    .filter_map(|token| token.place());
                fallbacks
                    .map(|place| place.types.clone())
                    .reduce(|one, other| one.or(&other))
                    .unwrap_or_default()
            }
        };
        let removed = ty.filter(|_| change == SnapshotChange::Removes);
        let made_at = (self.function_at(cursor), cursor.site.location);
        let sources = self.snapshots_in(cursor, arguments.first());
        self.remake(cursor, sources, |place| {
            let types = place.types.and(&added).only(|ty| Some(*ty) != removed);
            Token::Snapshot { place: place.replacing(types).into(), made_at }
        })
    }

    pub fn bind(&mut self, cursor: &Cursor, wrapper: Type, arguments: &[Value]) -> Value {
        let (policy, inner) = (
            Policy::Exact(cursor.context.place),
            Value::all(arguments.get(1..).unwrap_or_default()),
        );
        let sources = self.snapshots_in(cursor, arguments.first());
        self.remake(cursor, sources, |place| Token::Wrapped { wrapper, policy, place, inner })
    }

    pub fn run_snapshot(
        &mut self,
        cursor: &Cursor,
        function: FunctionId,
        arguments: &[Value],
    ) -> Value {
        let snapshots = self.snapshots_in(cursor, arguments.first()).tokens();
        snapshots.filter_map(|token| Some((token, token.place()?))).fold(
            Value::NONE,
            |all, (token, place)| {
                let context =
                    cursor.context.opening(place.replacing(place.types.clone()), Effect::Replaces);
                all.and(
                    self.visit(
                        &mut cursor.switched(context, Switch::Into(token.into())),
                        function,
                        arguments,
                    )
                    .result,
                )
            },
        )
    }
}
