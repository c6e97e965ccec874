//! Values that log what happens to them, and conversions to the `u32` that every expression is.

use crate::log::log;

#[derive(Debug)]
pub struct Noisy(pub u32);

impl Noisy {
    pub fn id(&self) -> u32 {
        pass(self.0)
    }

    pub fn bump(&mut self) {
        self.0 += 1000;
    }

    pub fn finish(self) -> u32 {
        self.id()
    }
}

impl Clone for Noisy {
    fn clone(&self) -> Self {
        log(format!("clone {}", self.0));
        Noisy(self.0 + 100_000)
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        log(format!("drop {}", self.0));
    }
}

/// It has no destructor of its own, so patterns and closures can take it apart.
#[derive(Debug)]
pub struct Job {
    pub permit: Noisy,
    pub id: u32,
    pub spare: Noisy,
}

pub fn job(permit: u32, spare: u32) -> Job {
    Job { permit: Noisy(permit), id: permit, spare: Noisy(spare) }
}

pub fn pass(value: u32) -> u32 {
    log(format!("read {value}"));
    value
}

pub fn finish(value: Noisy) -> u32 {
    value.finish()
}

pub fn either(result: Result<u32, u32>) -> u32 {
    result.unwrap_or_else(|error| error + 1)
}

pub fn total(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().sum()
}

pub fn length(text: String) -> u32 {
    let length = text.len() as u32;
    log(text);
    length
}

pub fn unit((): ()) -> u32 {
    0
}
