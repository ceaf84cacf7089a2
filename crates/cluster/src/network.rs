//! How every port is opened and every connection made: with mutual TLS, and with pings that notice a silent machine.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use tokio::runtime::Runtime;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Endpoint, Server};

use crate::{Context, Error, Keys, Result};

pub const USUAL_SCHEDULER: &str = "127.0.0.1:50050";
const SCHEDULER_PORT: u16 = 50050;
/// Protobuf's own limit.
pub(crate) const MOST_BYTES: usize = i32::MAX as usize;
const PING_EVERY: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(5);
pub(crate) const STREAM_WINDOW: u32 = 4 << 20;
/// Streams that wait for their turn must not use it up.
pub(crate) const CONNECTION_WINDOW: u32 = i32::MAX as u32;

/// Apart from the threads that compute, so that a busy machine still answers.
pub(crate) fn threads(count: usize) -> Result<Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(count).thread_name("network").enable_all().build().cannot("start a thread")
}

pub(crate) struct Port {
    incoming: TcpIncoming,
    pub address: SocketAddr,
}

impl Port {
    /// Needs a runtime.
    pub fn open(written: &str, keys: &Keys) -> Result<Self> {
        let action = format!("listen on `{written}`");
        let address = written
            .to_socket_addrs()
            .map_err(|cause| Error(format!("cannot {action}: {cause}; it has to be HOST:PORT")))?;
        let address = address.min().ok_or_else(|| Error(format!("cannot {action}: the name has no address")))?;
        if !address.ip().is_loopback() && !keys.are_chosen {
            return Err(Error(format!(
                "a job can run any command, so listening on {address} needs mutual TLS; make certificates with \
                 `pigiron certificates FOLDER`, and name them with `--certificates FOLDER`"
            )));
        }
        let incoming = TcpIncoming::bind(address).cannot(&action)?.with_nodelay(Some(true));
        Ok(Self { address: incoming.local_addr().cannot(action)?, incoming })
    }

    /// Gives the future that serves.
    pub fn serve(self, routes: Routes, keys: &Keys) -> Result<impl Future<Output = Result<()>> + use<>> {
        let server =
            Server::builder().tls_config(keys.for_serving().timeout(SILENCE)).cannot("use the certificates")?;
        let mut server = (server.http2_keepalive_interval(Some(PING_EVERY)).http2_keepalive_timeout(Some(SILENCE)))
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            // A driver drops the stream of each job that it is done with.
            .http2_max_pending_accept_reset_streams(Some(usize::MAX));
        let serving = server.add_routes(routes).serve_with_incoming(self.incoming);
        Ok(async move { serving.await.cannot(format!("serve on {}", self.address)) })
    }
}

pub(crate) fn secured(endpoint: Endpoint, keys: &Keys) -> Result<Endpoint> {
    let endpoint = endpoint.tls_config(keys.for_calling().timeout(SILENCE)).cannot("use the certificates")?;
    Ok((endpoint.connect_timeout(SILENCE).tcp_nodelay(true))
        .http2_keep_alive_interval(PING_EVERY)
        .keep_alive_timeout(SILENCE)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW))
}

/// Needs a runtime. It connects when it is used, and again after a break. `url` is `[SCHEME://]HOST[:PORT]`.
pub(crate) fn channel_to_scheduler(url: &str, keys: &Keys) -> Result<Channel> {
    let host = url.split_once("://").map_or(url, |(_, host)| host).trim_end_matches('/');
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    let url = if has_port { format!("https://{host}") } else { format!("https://{host}:{SCHEDULER_PORT}") };
    let endpoint = Endpoint::from_shared(url).ok().filter(|it| it.uri().port().is_some() && !host.contains(['@', '/']));
    let endpoint = endpoint.ok_or_else(|| Error(format!("the scheduler has to be HOST or HOST:PORT, not `{host}`")))?;
    Ok(secured(endpoint, keys)?.connect_lazy())
}
