//! The headers that say how much time is left.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};

/// A number is far shorter, so longer text is not looked at.
const MAX_BYTES: usize = 64;

/// gRPC's units, from the finest, in nanoseconds.
const UNITS: [(char, u64); 6] = [
    ('n', 1),
    ('u', 1_000),
    ('m', 1_000_000),
    ('S', 1_000_000_000),
    ('M', 60_000_000_000),
    ('H', 3_600_000_000_000),
];

#[derive(Clone, Debug)]
pub(crate) enum TimeoutHeader {
    Grpc,
    Milliseconds(HeaderName),
}

impl TimeoutHeader {
    fn name(&self) -> HeaderName {
        match self {
            Self::Grpc => const { HeaderName::from_static("grpc-timeout") },
            Self::Milliseconds(name) => name.clone(),
        }
    }

    /// The shortest that is well-formed.
    pub(crate) fn read(&self, headers: &HeaderMap) -> Option<Duration> {
        let parse = |value: &HeaderValue| {
            let timeout = self.parse(value);
            if timeout.is_none() {
                tracing::debug!(header = %self.name(), "ignored a timeout that is not well-formed");
            }
            timeout
        };
        headers.get_all(self.name()).iter().filter_map(parse).min()
    }

    fn parse(&self, value: &HeaderValue) -> Option<Duration> {
        let text = Some(value).filter(|value| value.len() <= MAX_BYTES)?.to_str().ok()?.trim();
        let (number, nanoseconds) = match self {
            Self::Grpc => {
                UNITS.iter().find_map(|(unit, size)| Some((text.strip_suffix(*unit)?, *size)))?
            }
            Self::Milliseconds(_) => (text, 1_000_000),
        };
        let number = number.trim_end().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
        // The cast saturates, at 584 years.
        Some(Duration::from_nanos((number * nanoseconds as f64) as u64))
    }

    /// Keeps a shorter one. It never writes zero, which some receivers read as "no limit".
    #[cfg(feature = "baggage")]
    pub(crate) fn write(&self, left: Duration, headers: &mut HeaderMap) {
        if self.read(headers).is_some_and(|own| own <= left) {
            return;
        }
        let text = match self {
            Self::Grpc => {
                let counts = UNITS.map(|(unit, size)| (left.as_nanos() / u128::from(size), unit));
                let fits = counts.into_iter().find(|(count, _)| *count < 100_000_000);
                let (count, unit) = fits.unwrap_or((99_999_999, 'H'));
                format!("{}{unit}", count.max(1))
            }
            Self::Milliseconds(_) => left.as_millis().max(1).to_string(),
        };
        headers.insert(self.name(), HeaderValue::try_from(text).expect("digits and a letter"));
    }
}
