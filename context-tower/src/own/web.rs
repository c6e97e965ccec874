//! The body of a gRPC-Web response, which carries the call's trailers after its messages.
//!
//! Each message, and then the trailers, is a flag byte, a 32-bit length and that many bytes. In the
//! text form, all of that is base64, which may have padding wherever the server has flushed.

use std::task::{Context, Poll, ready};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use http::{HeaderMap, HeaderName, HeaderValue};
use http_body::Frame;

const PREFIX_BYTES: usize = 5;
const TRAILERS_FLAG: u8 = 0x80;

pub(super) struct WebBody {
    is_text: bool,
    /// Base64 that is still short of a group of four characters.
    undecoded: BytesMut,
    /// What has been read of the next message or of the trailers.
    decoded: BytesMut,
}

impl WebBody {
    pub(super) fn new(is_text: bool) -> Self {
        Self { is_text, undecoded: BytesMut::new(), decoded: BytesMut::new() }
    }

    /// Gives each whole message as data that is ready to send, and the trailers as plain gRPC would.
    /// A body that can't be read ends without trailers.
    pub(super) fn poll_frame<D: Buf + From<Bytes>, E>(
        &mut self,
        cx: &mut Context<'_>,
        mut poll_body: impl FnMut(&mut Context<'_>) -> Poll<Option<Result<Frame<D>, E>>>,
    ) -> Poll<Option<Result<Frame<D>, E>>> {
        loop {
            match self.take_whole() {
                Some(whole) if whole[0] & TRAILERS_FLAG != 0 => {
                    let trailers = parse_trailers(&whole[PREFIX_BYTES..]);
                    return Poll::Ready(trailers.map(Frame::trailers).map(Ok));
                }
                Some(message) => return Poll::Ready(Some(Ok(self.data(message)))),
                None => {}
            }
            let data = ready!(poll_body(cx)?).and_then(|frame| frame.into_data().ok());
            if data.and_then(|data| self.read(data)).is_none() {
                return Poll::Ready(None);
            }
        }
    }

    /// The data that ends the body with `trailers`.
    pub(super) fn end_with<D: From<Bytes>>(&self, trailers: &HeaderMap) -> Frame<D> {
        let lines = trailers
            .iter()
            .map(|(name, value)| [name.as_str().as_bytes(), b":", value.as_bytes(), b"\r\n"]);
        let lines = lines.flatten().collect::<Vec<_>>().concat();
        let length = (lines.len() as u32).to_be_bytes();
        self.data([&[TRAILERS_FLAG][..], &length, &lines].concat().into())
    }

    fn read(&mut self, data: impl Buf) -> Option<()> {
        if !self.is_text {
            self.decoded.put(data);
            return Some(());
        }
        self.undecoded.put(data);
        // Group by group, because the decoder allows padding only at the end of its input.
        for group in self.undecoded.split_to(self.undecoded.len() / 4 * 4).chunks(4) {
            let mut bytes = [0; 3];
            let length = BASE64_STANDARD.decode_slice(group, &mut bytes).ok()?;
            self.decoded.put_slice(&bytes[..length]);
        }
        Some(())
    }

    /// Takes the next message or the trailers, with the prefix, once all of it has been read.
    fn take_whole(&mut self) -> Option<Bytes> {
        let length = self.decoded.get(1..PREFIX_BYTES)?.get_u32() as usize;
        let is_whole = self.decoded.len() - PREFIX_BYTES >= length;
        is_whole.then(|| self.decoded.split_to(PREFIX_BYTES + length).freeze())
    }

    fn data<D: From<Bytes>>(&self, bytes: Bytes) -> Frame<D> {
        Frame::data(D::from(if self.is_text {
            BASE64_STANDARD.encode(bytes).into()
        } else {
            bytes
        }))
    }
}

/// They are written as HTTP/1 writes headers.
fn parse_trailers(text: &[u8]) -> Option<HeaderMap> {
    let lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let parse = |line: &[u8]| {
        let (name, value) = line.split_at(line.iter().position(|byte| *byte == b':')?);
        let value = HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?;
        Some((HeaderName::from_bytes(name).ok()?, value))
    };
    lines.filter(|line| !line.is_empty()).map(parse).collect()
}
