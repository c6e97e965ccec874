//! What the name of a function or method suggests about its arguments.

use super::position::Site;
use crate::carry::decisions::{Entrance, Pool};
use crate::names;
use crate::syntax::{ends_with, starts_uppercase};

pub(super) struct Callee {
    /// The path, or a method's name. It is empty if anything else is called.
    pub(super) path: Vec<String>,
    /// It is a method of a parallel iterator.
    pub(super) is_parallel: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spawner {
    /// One of tokio's functions that take a future.
    Task,
    /// One that should take an `FnOnce`.
    Thread,
    Unknown,
}

impl Callee {
    pub(super) fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub(super) fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&self.name())
    }

    pub(super) fn is_in(&self, owner: &str) -> bool {
        self.path.len() > 1 && self.path[0] == owner
    }

    pub(super) fn is_boxing(&self) -> bool {
        names::POINTERS.iter().any(|owner| ends_with(&self.path, &[owner, "new"]))
    }

    pub(super) fn sounds_like_spawn(&self) -> bool {
        self.name().contains(names::SPAWN)
    }

    pub(super) fn starts_parallel_work(&self) -> bool {
        names::PARALLEL.iter().any(|start| self.name().starts_with(start))
    }

    fn is_for_threads(&self) -> bool {
        names::THREAD_SPAWNERS.iter().any(|end| ends_with(&self.path, end))
            || (self.is_in(names::TOKIO) && self.name() == names::SPAWN_BLOCKING)
    }

    pub(super) fn spawner(&self, arguments: usize) -> Option<Spawner> {
        let spawns =
            self.is_one_of(names::SPAWNERS) || self.name().starts_with(names::SPAWN_BLOCKING);
        spawns.then(|| match arguments {
            1 if self.is_for_threads() => Spawner::Thread,
            1 if self.is_in(names::TOKIO) && !self.path.iter().any(|it| starts_uppercase(it)) => {
                Spawner::Task
            }
            _ => Spawner::Unknown,
        })
    }

    pub(super) fn entrance(&self) -> Entrance {
        let is_spawned = self.is_one_of(names::SPAWNERS);
        let is_known_spawner = is_spawned && (self.is_in(names::TOKIO) || self.is_for_threads());
        let pool = if self.is_in(names::RAYON) || is_known_spawner || self.is_parallel {
            Some(Pool::Certain)
        } else if is_spawned || self.starts_parallel_work() {
            Some(Pool::NamedLikeSpawn)
        } else {
            let is_like_rayon = self.is_one_of(names::RAYON_FUNCTIONS);
            (is_like_rayon && !ends_with(&self.path, names::THREAD_SCOPE))
                .then_some(Pool::NamedLikeRayon)
        };
        Entrance { pool, is_spawned }
    }

    pub(super) fn site(&self) -> Site {
        let adapters = [names::ADAPTERS, names::CONSUMERS, names::COMBINATORS];
        if self.entrance().pool >= Some(Pool::NamedLikeSpawn) {
            Site::Escaping
        } else if adapters.iter().any(|names| self.is_one_of(names)) {
            Site::Adapter
        } else if self.sounds_like_spawn() || self.is_boxing() {
            Site::Escaping
        } else if starts_uppercase(self.name()) || self.is_one_of(names::CONTAINERS) {
            Site::Stored
        } else {
            Site::Argument
        }
    }
}
