//! Reads, entries, and scopes that run a closure.

use super::Mark;
use crate::domain::{Atom, Context, Presence, Record, Type, Types};
use crate::engine::{Action, Frame, Loss, Switch};
use crate::graph::Weight;
use crate::models::Model;

pub(super) fn model(mark: &Mark<'_>) -> Option<Model> {
    let (function, ty) = (mark.function, mark.ty(0));
    Some(match mark.name {
        "reads" => {
            Model::new(move |frame, _| read(frame, ty, true)).weighing(Weight::Reads).alone()
        }
        "probes" => {
            let mut model =
                Model::new(move |frame, _| read(frame, ty, false)).weighing(Weight::ToCallers);
            model.shape.weight_in_users_code = Weight::ToAll;
            model.alone()
        }
        "installs" => statement(move |frame| install(frame, ty)).weighing(Weight::ToCallers),
        "isolates" => {
            let kept = Types::of(mark.list(0)).into();
            statement(move |frame| {
                let (context, location) = (frame.context(), frame.origin().location);
                let isolate = Switch::Isolate { location, kept };
                frame.switch(
                    context.under(context.scope.only(|ty| kept.certain.contains(ty))),
                    isolate,
                );
            })
        }
        "sets_default" => statement(move |frame| {
            let at = frame.origin();
            frame.note(Action::SetDefault(ty, at));
            frame.update(|it| Context { defaults: it.defaults.and(&Types::of([ty])).into(), ..it });
        })
        .weighing(Weight::ToAll),
        "restores" => statement(|frame| frame.restore()),
        // A value is dropped wherever its last holder lets go. Were this pointer followed, each
        // scope's end would seem to drop every kind of value.
        "frees_value" => {
            let mut model = Model::new(|_, _| Record::EMPTY);
            model.shape.is_called_apart = true;
            model
        }
        "runs_adding" => Model::new(move |frame, arguments| {
            frame.scoped(|frame| {
                install(frame, ty);
                let result = frame.open(function, arguments);
                frame.note_return(result);
                result
            })
        })
        .weighing(Weight::ToCallers),
        "runs_detached" => Model::new(move |frame, arguments| {
            frame.scoped(|frame| {
                frame.lose(Loss::Detached);
                frame.open(function, arguments)
            })
        }),
        _ => return None,
    })
}

/// A function that only changes the context of its caller.
fn statement(change: impl Fn(&mut Frame<'_, '_>) + 'static) -> Model {
    Model::new(move |frame, _| {
        change(frame);
        Record::EMPTY
    })
}

fn install(frame: &mut Frame<'_, '_>, ty: Type) {
    let at = frame.origin();
    frame.install(&Types::of([ty]), at);
}

fn read(frame: &mut Frame<'_, '_>, ty: Type, is_required: bool) -> Record {
    let presence = frame.context().presence_of(ty);
    frame.note(Action::Read { ty, presence, is_required });
    let value = if presence == Presence::Absent { Record::EMPTY } else { frame.read_of(ty) };
    if is_required || presence == Presence::Present {
        return value;
    }
    Record::filled(Atom::Answer { ty, is_negated: false }.into()).with(value)
}
