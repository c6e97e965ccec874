//! Compiles and runs the code in the manual's pages about services.

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/services.md")]
    struct Services;
    #[doc = include_str!("../../../docs/transactions.md")]
    struct Transactions;
    #[doc = include_str!("../../../docs/deadlines.md")]
    struct Deadlines;
    #[doc = include_str!("../../../docs/outgoing.md")]
    struct Outgoing;
    #[doc = include_str!("../../../docs/logging.md")]
    struct Logging;
    #[doc = include_str!("../../../docs/tonic.md")]
    struct Tonic;
    #[doc = include_str!("../../../docs/actix-web.md")]
    struct ActixWeb;
    #[doc = include_str!("../../../docs/other-frameworks.md")]
    struct OtherFrameworks;
}
