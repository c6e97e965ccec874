//! The capture of a closure that is copied, kept beside the closure so that this stays `Copy`.
//!
//! The closure takes the capture as an extra first argument. Where the user moves or copies it, it
//! is joined with a clone of the capture. The compiler's own rules say which of the two happens.

use crate::raw::Capture;

/// `J` makes a closure with the user's arguments from the two parts. It has to be written beside
/// the closure, which alone knows those arguments, and once, so that every copy has the same type.
#[derive(Clone, Debug)]
pub struct Separate<J> {
    capture: Capture,
    join: J,
}

impl<J: Copy> Separate<J> {
    #[inline]
    pub fn new<F, W>(_closure: &F, capture: Capture, join: J) -> Self
    where
        J: FnOnce(F, Capture) -> W,
    {
        Self { capture, join }
    }

    /// Within another such closure, which can't hold a capture and is lent an equal one.
    #[inline]
    pub fn from_parts(capture: &Capture, join: J) -> Self {
        Self { capture: capture.clone(), join }
    }

    #[inline]
    pub fn joiner(&self) -> J {
        self.join
    }

    #[inline]
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    #[inline]
    pub fn join<F, W>(&self, closure: F) -> W
    where
        J: FnOnce(F, Capture) -> W,
    {
        (self.join)(closure, self.capture.clone())
    }
}
