//! The item under an attribute. Bodies stay tokens, so that half-typed code survives.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Result, Signature, Token, Visibility, braced, token};

use crate::names;
use crate::syntax::{braces, is_named};

#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) span: Span,
    pub(crate) inner_attrs: Vec<Attribute>,
    pub(crate) content: TokenStream,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) attrs: Vec<Attribute>,
    pub(crate) vis: Visibility,
    pub(crate) sig: Signature,
    /// A trait's method may have only a `;`.
    pub(crate) body: std::result::Result<Body, Token![;]>,
}

/// An impl block, a trait or an inline module.
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) attrs: Vec<Attribute>,
    pub(crate) head: Head,
    pub(crate) span: Span,
    pub(crate) inner_attrs: Vec<Attribute>,
    pub(crate) members: Vec<Item>,
}

/// What comes before a block's braces, parsed as a block with nothing in it.
#[derive(Clone)]
pub(crate) enum Head {
    Impl(syn::ItemImpl),
    Trait(syn::ItemTrait),
    Module(syn::ItemMod),
}

#[derive(Clone)]
pub(crate) enum Item {
    Function(Box<Function>),
    Block(Box<Block>),
    Other(TokenStream),
}

impl Function {
    pub(crate) fn has_attribute(&self, names: &[&str]) -> bool {
        self.attrs.iter().any(|attribute| names.iter().any(|name| is_named(attribute, name)))
    }

    pub(crate) fn set_statements(&mut self, statements: &[syn::Stmt]) {
        if let Ok(body) = &mut self.body {
            body.content = quote::quote!(#(#statements)*);
        }
    }

    pub(crate) fn is_main(&self) -> bool {
        let uses_self = |body: &Body| crate::syntax::mentions(&body.content, &["Self"]);
        self.sig.ident == "main"
            && self.sig.inputs.is_empty()
            && self.sig.generics.params.is_empty()
            && self.body.as_ref().is_ok_and(|body| !uses_self(body))
    }

    /// Whether a runtime or a test harness calls it, rather than other code.
    pub(crate) fn is_root(&self) -> bool {
        self.is_main() || self.has_attribute(names::ROOT_ATTRIBUTES)
    }

    pub(crate) fn is_destructor(&self) -> bool {
        let by_mutable_reference = self.sig.receiver().is_some_and(|receiver| {
            matches!(receiver.kind, syn::ReceiverKind::Reference(_, _, Some(_)))
        });
        self.sig.ident == "drop"
            && by_mutable_reference
            && self.sig.asyncness.is_none()
            && matches!(self.vis, Visibility::Inherited)
    }
}

impl Body {
    pub(crate) fn of(block: &syn::Block) -> Self {
        let (span, statements) = (block.brace_token.span.join(), &block.stmts);
        Self { span, inner_attrs: Vec::new(), content: quote::quote!(#(#statements)*) }
    }

    /// `None` if the body is half typed.
    pub(crate) fn statements(&self) -> Option<Vec<syn::Stmt>> {
        syn::parse::Parser::parse2(syn::Block::parse_within, self.content.clone()).ok()
    }
}

impl Block {
    pub(crate) fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.members.iter_mut().filter_map(|member| match member {
            Item::Function(function) => Some(&mut **function),
            _ => None,
        })
    }

    pub(crate) fn is_trait_impl(&self) -> bool {
        matches!(&self.head, Head::Impl(head) if head.trait_.is_some())
    }
}

impl Item {
    pub(crate) fn attrs(&self) -> &[Attribute] {
        match self {
            Self::Function(function) => &function.attrs,
            Self::Block(block) => &block.attrs,
            Self::Other(_) => &[],
        }
    }

    pub(crate) fn attrs_mut(&mut self) -> Option<&mut Vec<Attribute>> {
        match self {
            Self::Function(function) => Some(&mut function.attrs),
            Self::Block(block) => Some(&mut block.attrs),
            Self::Other(_) => None,
        }
    }
}

impl Parse for Body {
    fn parse(input: ParseStream) -> Result<Self> {
        let content;
        Ok(Self {
            span: braced!(content in input).span.join(),
            inner_attrs: content.call(Attribute::parse_inner)?,
            content: content.parse()?,
        })
    }
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        Ok(Self {
            attrs: input.call(Attribute::parse_outer)?,
            vis: input.parse()?,
            sig: input.parse()?,
            body: if input.peek(Token![;]) { Err(input.parse()?) } else { Ok(input.parse()?) },
        })
    }
}

impl Parse for Block {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let keyword = input.fork();
        keyword.parse::<Visibility>()?;
        keyword.parse::<Option<Token![unsafe]>>()?;
        if !(keyword.peek(Token![impl]) || keyword.peek(Token![trait]) || keyword.peek(Token![mod]))
        {
            return Err(input.error("expected a block"));
        }

        // Braces can also be a const argument, in which case what precedes them does not parse.
        let mut before = TokenStream::new();
        let head = loop {
            if input.peek(Token![;]) {
                return Err(input.error("expected braces"));
            }
            if input.peek(token::Brace) {
                match syn::parse2(quote::quote!(#before {})) {
                    Ok(syn::Item::Impl(head)) => break Head::Impl(head),
                    Ok(syn::Item::Trait(head)) => break Head::Trait(head),
                    Ok(syn::Item::Mod(head)) => break Head::Module(head),
                    _ => {}
                }
            }
            before.extend([input.parse::<proc_macro2::TokenTree>()?]);
        };

        let content;
        let span = braced!(content in input).span.join();
        let inner_attrs = content.call(Attribute::parse_inner)?;
        let mut members = Vec::new();
        while !content.is_empty() {
            members.push(content.parse()?);
        }
        Ok(Self { attrs, head, span, inner_attrs, members })
    }
}

impl Parse for Item {
    fn parse(input: ParseStream) -> Result<Self> {
        if let Some(function) = attempt(input) {
            return Ok(Self::Function(function));
        }
        if let Some(block) = attempt(input) {
            return Ok(Self::Block(block));
        }
        // Any other item ends at a `;` or at braces. Stopping early only splits it in two.
        let mut tokens = TokenStream::new();
        loop {
            let is_last = input.peek(Token![;]) || input.peek(token::Brace);
            match input.parse::<proc_macro2::TokenTree>() {
                Ok(token) => tokens.extend([token]),
                Err(_) if tokens.is_empty() => {
                    return Err(Error::new(input.span(), "expected an item"));
                }
                Err(_) => break,
            }
            if is_last {
                break;
            }
        }
        Ok(Self::Other(tokens))
    }
}

fn attempt<T: Parse>(input: ParseStream) -> Option<T> {
    let fork = input.fork();
    let parsed = fork.parse().ok()?;
    input.advance_to(&fork);
    Some(parsed)
}

impl ToTokens for Body {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { span, inner_attrs, content } = self;
        tokens.extend(braces(*span, quote::quote!(#(#inner_attrs)* #content)));
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, vis, sig, body } = self;
        tokens.extend(quote::quote!(#(#attrs)* #vis #sig));
        match body {
            Ok(body) => body.to_tokens(tokens),
            Err(semicolon) => semicolon.to_tokens(tokens),
        }
    }
}

impl ToTokens for Block {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, head, span, inner_attrs, members } = self;
        let head = match head {
            Head::Impl(head) => head.to_token_stream(),
            Head::Trait(head) => head.to_token_stream(),
            Head::Module(head) => head.to_token_stream(),
        };
        let mut head: Vec<proc_macro2::TokenTree> = head.into_iter().collect();
        let _empty_braces = head.pop();
        let content = braces(*span, quote::quote!(#(#inner_attrs)* #(#members)*));
        tokens.extend(quote::quote!(#(#attrs)* #(#head)* #content));
    }
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Function(function) => function.to_tokens(tokens),
            Self::Block(block) => block.to_tokens(tokens),
            Self::Other(other) => other.to_tokens(tokens),
        }
    }
}

/// Whether `#[async_trait]` has turned an `async fn` into this.
pub(crate) fn is_from_async_trait(sig: &Signature) -> bool {
    sig.generics.lifetimes().any(|param| param.lifetime.ident == names::ASYNC_TRAIT)
}
