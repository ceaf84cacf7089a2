//! The one gRPC method that the scheduler has beside Ballista's: a [`Request`] in, a stream of [`Reply`]s out.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::server::NamedService;
use tonic::transport::Channel;
use tonic_prost::ProstCodec;

use crate::network::MOST_BYTES;
use crate::{Error, Result, root_cause};

const METHOD: &str = "/pigiron.Desk/Ask";
const VERSION_KEY: &str = "pigiron-version";
/// Plans are sent as they are in memory, so every process has to be the same release.
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) type Digest = [u8; 32];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Another each time that it joins.
    pub name: String,
    /// Where others read its shuffle files. An executor can leave this empty, for the scheduler to fill in.
    pub host: String,
    pub port: u16,
    pub cores: usize,
    pub memory: usize,
    pub finished_tasks: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Gives [`Reply::Members`].
    Members,
    /// Gives reports, and then the job's end. The job, and what it wrote, last as long as the stream.
    Submit(Submission),
    /// Gives [`Reply::Welcome`], and then news. The executor is a member for as long as the stream lasts.
    Attend(Member),
    /// Gives [`Reply::Orders`], unless the job is done.
    Orders {
        job: String,
        unpacked: Vec<Digest>,
    },
    Report {
        job: String,
        executor: String,
        report: ByteBuf,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Submission {
    pub orders: ByteBuf,
    pub luggage: Luggage,
    pub tickets: Vec<ByteBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Luggage {
    pub digest: Digest,
    /// Left out if the other side is thought to have them.
    pub contents: Option<ByteBuf>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Members(Vec<Member>),
    /// It is the first reply to a submission that is taken.
    Queued,
    NoExecutor,
    NoLuggage,
    Report(ByteBuf),
    /// An executor is lost.
    Gone(String),
    Finished,
    Failed(String),
    Welcome(Member),
    /// There may be a task to poll for.
    Work,
    /// The job has no more tasks, though its files are still wanted.
    Done(String),
    Ended(String),
    Orders(ByteBuf, Luggage),
}

pub(crate) type Replies = BoxStream<'static, Result<Reply>>;

fn trouble(status: Status) -> Error {
    let cause = std::error::Error::source(&status).map_or_else(|| status.message().to_owned(), root_cause);
    let hint = if cause.contains("ertificate") { "; it was started with other `--certificates`" } else { "" };
    Error(format!("{cause}{hint}"))
}

pub(crate) async fn ask(channel: &Channel, request: &Request) -> Result<Replies> {
    let unreadable = |cause: postcard::Error| Error(format!("the scheduler is another build of pigiron: {cause}"));
    let mut message = tonic::Request::new(postcard::to_stdvec(request).map_err(unreadable)?);
    message.metadata_mut().insert(VERSION_KEY, tonic::metadata::MetadataValue::from_static(VERSION));
    let mut grpc = tonic::client::Grpc::new(channel.clone()).max_decoding_message_size(MOST_BYTES);
    grpc.ready().await.map_err(|cause| Error(root_cause(&cause)))?;
    let (method, codec) = (http::uri::PathAndQuery::from_static(METHOD), ProstCodec::<Vec<u8>, Vec<u8>>::default());
    let replies = grpc.server_streaming(message, method, codec).await.map_err(trouble)?.into_inner();
    Ok(replies.map(move |reply| postcard::from_bytes(&reply.map_err(trouble)?).map_err(unreadable)).boxed())
}

pub(crate) trait Answer: Send + Sync + 'static {
    fn answer(
        self: Arc<Self>,
        request: Request,
        from: Option<SocketAddr>,
    ) -> BoxFuture<'static, Result<BoxStream<'static, Reply>>>;
}

pub(crate) struct Serving<T>(pub Arc<T>);

impl<T> Clone for Serving<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> NamedService for Serving<T> {
    const NAME: &'static str = "pigiron.Desk";
}

impl<T: Answer> tonic::server::ServerStreamingService<Vec<u8>> for Serving<T> {
    type Response = Vec<u8>;
    type ResponseStream = BoxStream<'static, Result<Vec<u8>, Status>>;
    type Future = BoxFuture<'static, Result<tonic::Response<Self::ResponseStream>, Status>>;

    fn call(&mut self, message: tonic::Request<Vec<u8>>) -> Self::Future {
        let desk = Arc::clone(&self.0);
        let answer = async move {
            let theirs = message.metadata().get(VERSION_KEY).and_then(|it| it.to_str().ok()).unwrap_or("unknown");
            let other_build = || {
                Status::failed_precondition(format!(
                    "it runs pigiron {VERSION}, and this is another build, of {theirs}"
                ))
            };
            let request =
                postcard::from_bytes(message.get_ref()).ok().filter(|_| theirs == VERSION).ok_or_else(other_build)?;
            let replies =
                desk.answer(request, message.remote_addr()).await.map_err(|error| Status::aborted(error.0))?;
            let encode = |reply| postcard::to_stdvec(&reply).map_err(|cause| Status::internal(cause.to_string()));
            Ok(tonic::Response::new(replies.map(encode).boxed()))
        };
        answer.boxed()
    }
}

impl<T: Answer> Service<http::Request<Body>> for Serving<T> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let (method, grpc) = (self.clone(), tonic::server::Grpc::new(ProstCodec::<Vec<u8>, Vec<u8>>::default()));
        async move { Ok(grpc.max_decoding_message_size(MOST_BYTES).server_streaming(method, request).await) }.boxed()
    }
}
