//! The arguments of the two attributes.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, LitBool, Path, Result, Token, Type};

use super::types::{ContextType, parse_context_type};
use crate::errors::Errors;

pub(crate) struct InitArg {
    pub(crate) stated: Option<Type>,
    pub(crate) expr: Expr,
    /// The keyword, if it is `own`.
    pub(crate) own: Option<Span>,
}

#[derive(Default)]
pub(crate) struct EntryArgs {
    pub(crate) inits: Vec<InitArg>,
    pub(crate) isolate: Option<Span>,
    pub(crate) global: Option<Span>,
    pub(crate) krate: Option<Path>,
}

/// The value of `check`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum When {
    Compile,
    Runtime,
}

#[derive(Default)]
pub(crate) struct WithArgs {
    pub(crate) types: Vec<ContextType>,
    pub(crate) default_set: Option<Span>,
    pub(crate) check: Option<(Span, When)>,
    pub(crate) skip: Option<Span>,
    pub(crate) no_dyn: Option<Span>,
    pub(crate) krate: Option<Path>,
}

impl EntryArgs {
    pub(crate) fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut args = Self::default();
        for_each_argument(tokens, errors, |input| args.parse_one(input));
        args
    }

    fn parse_one(&mut self, input: ParseStream) -> Result<()> {
        const EXPECTED: &str = "write `init = VALUE`, `init: Type = VALUE`, `own = VALUE`, `isolate`, `global` or `crate = path`";
        let Ok(name) = input.call(Ident::parse_any) else {
            return Err(input.error(format!("expected an option: {EXPECTED}")));
        };
        match name.to_string().as_str() {
            "init" | "own" => {
                let stated = match input.parse::<Option<Token![:]>>()? {
                    Some(_) => Some(parse_context_type(input)?),
                    None => None,
                };
                expect_value(input, &name, &format!("{name} = VALUE"))?;
                let has_arguments = input.peek2(Token![<]);
                let expr = input.parse().map_err(|error| {
                    if !has_arguments {
                        return error;
                    }
                    Error::new(
                        error.span(),
                        format!("to name type arguments, write `{name}: Type<..> = VALUE`"),
                    )
                })?;
                let own = (name == "own").then(|| name.span());
                self.inits.push(InitArg { stated, expr, own });
                Ok(())
            }
            "isolate" => set_flag(&mut self.isolate, &name, input),
            "global" => set_flag(&mut self.global, &name, input),
            "crate" => set_crate(&mut self.krate, &name, input),
            _ => Err(Error::new(name.span(), format!("unknown option `{name}`: {EXPECTED}"))),
        }
    }
}

impl WithArgs {
    pub(crate) fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut args = Self::default();
        for_each_argument(tokens, errors, |input| args.parse_one(input));
        args
    }

    pub(crate) fn names_nothing(&self) -> bool {
        self.types.is_empty() && self.default_set.is_none()
    }

    fn parse_one(&mut self, input: ParseStream) -> Result<()> {
        if let Some(dots) = input.parse::<Option<Token![..]>>()? {
            return set_once(&mut self.default_set, dots.spans[0], dots.spans[0], "..");
        }
        let is_flag = input.fork().parse::<Ident>().is_ok_and(|name| {
            ["skip", "runtime", "isolate", "global"].iter().any(|flag| name == flag)
        });
        let has_value =
            input.peek2(Token![=]) || (input.peek2(Token![:]) && !input.peek2(Token![::]));
        if input.peek2(Token![::]) || !(is_flag || (input.peek(Ident::peek_any) && has_value)) {
            self.types.push(ContextType::parse(input)?);
            return Ok(());
        }

        let name = input.call(Ident::parse_any)?;
        match name.to_string().as_str() {
            "skip" => set_flag(&mut self.skip, &name, input),
            "crate" => set_crate(&mut self.krate, &name, input),
            "check" => {
                expect_value(input, &name, "check = runtime")?;
                let span = input.span();
                let when = match input.parse::<Ident>() {
                    Ok(word) if word == "runtime" => When::Runtime,
                    Ok(word) if word == "compile" => When::Compile,
                    _ => {
                        return Err(Error::new(
                            span,
                            "write `check = runtime` or `check = compile`",
                        ));
                    }
                };
                set_once(&mut self.check, (name.span(), when), name.span(), "check")
            }
            "dyn" => {
                expect_value(input, &name, "dyn = false")?;
                let span = input.span();
                if !input.parse::<LitBool>().is_ok_and(|wanted| !wanted.value) {
                    return Err(Error::new(span, "write `dyn = false`, or leave `dyn` out"));
                }
                set_once(&mut self.no_dyn, name.span(), name.span(), "dyn")
            }
            "init" | "own" | "isolate" | "global" => Err(Error::new(
                name.span(),
                format!(
                    "`{name}` belongs to the other attribute: write it in `#[entry_context(...)]`"
                ),
            )),
            _ => Err(Error::new(
                name.span(),
                format!(
                    "unknown option `{name}`: write a type, `..`, `check = runtime`, `skip`, `dyn = false` or `crate = path`"
                ),
            )),
        }
    }
}

/// Goes on after a bad argument, so that every mistake is reported.
pub(crate) fn for_each_argument(
    tokens: TokenStream,
    errors: &mut Errors,
    mut parse_one: impl FnMut(ParseStream) -> Result<()>,
) {
    let parse_all = |input: ParseStream| {
        while !input.is_empty() {
            let parsed = errors.keep(parse_one(input)).is_some();
            if parsed && !input.is_empty() && !input.peek(Token![,]) {
                errors.push(input.error("expected `,` between arguments"));
            }
            while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                input.parse::<TokenTree>()?;
            }
        }
        Ok(())
    };
    let result = parse_all.parse2(tokens);
    errors.keep(result);
}

fn expect_value(input: ParseStream, name: &Ident, form: &str) -> Result<()> {
    if input.parse::<Token![=]>().is_err() || input.is_empty() || input.peek(Token![,]) {
        return Err(Error::new(name.span(), format!("`{name}` needs a value: write `{form}`")));
    }
    Ok(())
}

fn set_flag(flag: &mut Option<Span>, name: &Ident, input: ParseStream) -> Result<()> {
    if input.peek(Token![=]) {
        return Err(Error::new(
            name.span(),
            format!("`{name}` takes no value: write just `{name}`"),
        ));
    }
    set_once(flag, name.span(), name.span(), &name.to_string())
}

fn set_crate(krate: &mut Option<Path>, name: &Ident, input: ParseStream) -> Result<()> {
    expect_value(input, name, "crate = path")?;
    let span = input.span();
    let path =
        input.parse().map_err(|_| Error::new(span, "write `crate = path`, without quotes"))?;
    set_once(krate, path, name.span(), "crate")
}

fn set_once<T>(option: &mut Option<T>, value: T, span: Span, name: &str) -> Result<()> {
    if option.is_some() {
        return Err(Error::new(span, format!("`{name}` is given twice: remove one")));
    }
    *option = Some(value);
    Ok(())
}
