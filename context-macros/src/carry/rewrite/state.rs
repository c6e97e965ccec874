//! What the rewriting keeps track of.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::format_ident;
use syn::{Token, Type};

use crate::carry::decisions::{Body, BodyId, Decisions, Node, Source, Step};
use crate::carry::pieces::Piece;
use crate::carry::surroundings::Surroundings;
use crate::syntax::generate;

pub(super) struct Rewriter<'a> {
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) bodies: &'a [Body],
    pub(super) steps: HashMap<Node, Vec<Step>>,
    pub(super) arguments: HashMap<Node, Vec<Piece>>,
    /// Statements that are to go before a call.
    pub(super) hosted: HashMap<Node, TokenStream>,
    /// Statements that a closure leaves for the `let` whose value it is.
    pub(super) before_let: TokenStream,
    pub(super) after_let: TokenStream,
    /// For each closure with a separate capture: its `async`, and its parameters' written types.
    pub(super) signatures: HashMap<BodyId, (Option<Token![async]>, Vec<Option<Type>>)>,
    pub(super) init_capture: Option<Ident>,
    pub(super) edits: usize,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        surroundings: &'a Surroundings,
        bodies: &'a [Body],
        decisions: Decisions,
    ) -> Self {
        let Decisions { steps, arguments, .. } = decisions;
        let (hosted, signatures, before_let, after_let) = Default::default();
        Self {
            surroundings,
            bodies,
            steps,
            arguments,
            hosted,
            before_let,
            after_let,
            signatures,
            init_capture: None,
            edits: 0,
        }
    }

    /// The runtime's path as if it were written at `span`. Errors about an expression that starts
    /// with it are then reported there, and not at the attribute.
    pub(super) fn private_at(&self, span: Span) -> TokenStream {
        let relocate = |mut token: TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        };
        self.surroundings.private.clone().into_iter().map(relocate).collect()
    }

    pub(super) fn capture(&mut self, source: Source) -> TokenStream {
        let private = &self.surroundings.private;
        match source {
            Source::Thread => generate!(#private::Capture::now()),
            Source::Chain(chain) => {
                let chain = numbered("__chain", chain);
                generate!(#chain.capture())
            }
            Source::Init => {
                let name = self.init_capture.insert(numbered("__init", 0));
                generate!(::core::clone::Clone::clone(&#name))
            }
        }
    }

    /// A capture that takes other libraries' thread-locals along too.
    pub(super) fn capture_for_job(&self) -> TokenStream {
        let private = &self.surroundings.private;
        generate!(#private::JobCapture::now())
    }

    pub(super) fn host(&mut self, call: Node, statements: TokenStream) {
        self.edits += 1;
        self.hosted.entry(call).or_default().extend(statements);
    }

    /// With a span of the user's, because the borrow checker names only such variables: "closure
    /// may outlive the current function, but it borrows ...".
    pub(super) fn shared_name(&self, span: Span) -> Ident {
        Ident::new("__the_context", self.surroundings.sig.ident.span().located_at(span))
    }

    /// Declares the variables that the code in a body shares.
    pub(super) fn shared_variables(&self, id: BodyId) -> TokenStream {
        let (private, body) = (&self.surroundings.private, &self.bodies[id]);
        let name = self.shared_name(self.surroundings.sig.ident.span());
        let now = match body.lends_to_job {
            true => self.capture_for_job(),
            false => generate!(#private::Capture::now()),
        };
        let capture = body.lends_capture.then(|| generate!(let #name = #now;));
        let loans = (0..body.loans).map(|number| numbered("__loan", number));
        generate!(#capture #(let mut #loans;)*)
    }
}

pub(super) fn numbered(name: &str, number: usize) -> Ident {
    format_ident!("{name}_{number}", span = Span::mixed_site())
}
