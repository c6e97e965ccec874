//! A tonic server and client. The client's tenant reaches a unary and a streaming method.

use std::error::Error;

use context_runtime::{entry_context, try_get, with_context};
use context_tower::{AcceptLayer, ContextLayer, PropagateLayer, PropagateService, Rejection};
use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::codegen::http::request::Parts;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Server};
use tonic::{Request, Response, Status};
use tower::Layer;

use self::generated::notary_client::NotaryClient;
use self::generated::notary_server::{Notary, NotaryServer};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/example.Notary.rs"));
}

type Client = NotaryClient<PropagateService<Channel>>;

#[derive(Clone, prost::Message)]
struct Note {
    #[prost(string, tag = "1")]
    text: String,
}

struct Tenant(String);

struct Seal(String);

async fn seal_of_tenant(_: &mut Parts) -> Result<Seal, Rejection> {
    match try_get::<Tenant>() {
        Some(tenant) => Ok(Seal(tenant.0.to_uppercase())),
        None => Err(Status::unauthenticated("no tenant").into_http::<String>().into()),
    }
}

struct Office;

// tonic declares the trait, so the methods check on entry. All below them is checked at compile time.
#[with_context(Seal, check = runtime)]
#[tonic::async_trait]
impl Notary for Office {
    type StampWordsStream = BoxStream<'static, Result<Note, Status>>;

    async fn stamp(&self, request: Request<Note>) -> Result<Response<Note>, Status> {
        Ok(Response::new(stamped(&request.get_ref().text)))
    }

    async fn stamp_words(
        &self,
        request: Request<Note>,
    ) -> Result<Response<Self::StampWordsStream>, Status> {
        let words: Vec<_> = request.get_ref().text.split(' ').map(String::from).collect();
        Ok(Response::new(stream::iter(words).map(move |word| stamped(&word)).map(Ok).boxed()))
    }
}

#[with_context]
fn stamped(text: &str, #[context] seal: &Seal) -> Note {
    Note { text: format!("{text} [{}]", seal.0) }
}

async fn start() -> Result<Client, Box<dyn Error>> {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into())?;
    let address = incoming.local_addr()?;
    // The first layer is the outermost.
    let server = Server::builder()
        .layer(ContextLayer::request_id())
        .layer(AcceptLayer::new().trust("tenant", |name| Some(Tenant(name.into()))))
        .layer(ContextLayer::try_new(seal_of_tenant))
        .add_service(NotaryServer::new(Office));
    tokio::spawn(server.serve_with_incoming(incoming));

    let channel = Channel::from_shared(format!("http://{address}"))?.connect().await?;
    let propagate =
        PropagateLayer::new().send_optional("tenant", |tenant: &Tenant| tenant.0.clone());
    Ok(NotaryClient::new(propagate.layer(channel)))
}

#[entry_context(init = Tenant(name.into()))]
async fn stamp_as(name: &str, mut client: Client) -> Result<Vec<String>, Status> {
    let note = Note { text: "pay me".into() };
    let mut texts = vec![client.stamp(note.clone()).await?.into_inner().text];
    let mut words = client.stamp_words(note).await?.into_inner();
    while let Some(word) = words.message().await? {
        texts.push(word.text);
    }
    Ok(texts)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let client = start().await?;
    for tenant in ["acme", "globex"] {
        println!("{:?}", stamp_as(tenant, client.clone()).await?);
    }
    Ok(())
}

#[tokio::test]
async fn calls_that_share_a_channel_keep_their_own_tenant() {
    let client = start().await.unwrap();
    let (acme, globex) = tokio::join!(stamp_as("acme", client.clone()), stamp_as("globex", client));
    assert_eq!(acme.unwrap(), ["pay me [ACME]", "pay [ACME]", "me [ACME]"]);
    assert_eq!(globex.unwrap(), ["pay me [GLOBEX]", "pay [GLOBEX]", "me [GLOBEX]"]);
}

#[tokio::test]
async fn a_rejection_arrives_as_a_grpc_status() {
    let status = start().await.unwrap().stamp(Note::default()).await.unwrap_err();
    assert_eq!((status.code(), status.message()), (tonic::Code::Unauthenticated, "no tenant"));
    assert!(status.metadata().contains_key("x-request-id"));
}
