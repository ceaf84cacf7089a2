//! The cluster's secret: a key, its certificate, and the authority that signed it. Every machine has the same three.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

use crate::{Context, Error, Result};

/// A certificate proves that a machine is of the cluster, and not which one it is. So all have this name.
const NAME: &str = "pigiron";
const AUTHORITY: &str = "ca.pem";
const CERTIFICATE: &str = "cert.pem";
const KEY: &str = "key.pem";

#[derive(Clone)]
pub struct Keys {
    authority: Certificate,
    identity: Identity,
    /// Whether the user named them, as a daemon needs to listen beyond this machine.
    pub(crate) are_chosen: bool,
}

impl Keys {
    /// Makes a new folder of keys. The authority's own key is not kept, so nobody can sign more.
    pub fn create(folder: &Path) -> Result<()> {
        let action = format!("make certificates in {}", folder.display());
        if folder.exists() {
            return Err(Error(format!("cannot {action}: it exists, and a cluster may depend on what is in it")));
        }
        let files = generate().cannot(&action)?;
        let write = || {
            let folder = std::path::absolute(folder)?;
            let parent = folder.parent().unwrap_or(&folder);
            fs::create_dir_all(parent)?;
            let draft = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir_in(parent)?;
            for (name, text) in files {
                let mut file =
                    File::options().write(true).create_new(true).mode(0o600).open(draft.path().join(name))?;
                file.write_all(text.as_bytes())?;
            }
            fs::rename(draft.path(), &folder)
        };
        write().cannot(action)
    }

    /// With no folder, those of the user's own cluster on this machine.
    pub fn read(folder: Option<&Path>) -> Result<Self> {
        let (are_chosen, folder) = (folder.is_some(), folder.map_or_else(own_folder, Path::to_owned));
        let unread = |cause: io::Error| {
            let hint = "`--certificates` names the folder that `pigiron certificates` made";
            Error(format!("cannot read the cluster's certificates in {}: {cause}; {hint}", folder.display()))
        };
        let read = |name| fs::read(folder.join(name)).map_err(unread);
        let is_open = |path: &Path, bits: u32| Ok(fs::metadata(path).map_err(unread)?.permissions().mode() & bits != 0);
        if is_open(&folder.join(KEY), 0o004)? && is_open(&folder, 0o001)? {
            let key = folder.join(KEY).display().to_string();
            return Err(Error(format!("anyone can read {key}, and so run commands on the cluster; `chmod o-r` it")));
        }
        let identity = Identity::from_pem(read(CERTIFICATE)?, read(KEY)?);
        Ok(Self { authority: Certificate::from_pem(read(AUTHORITY)?), identity, are_chosen })
    }

    /// Like [`Self::read`], but the user's own are made if they are missing.
    pub fn for_a_daemon(folder: Option<&Path>) -> Result<Self> {
        if folder.is_none() {
            // Another daemon may be making them too.
            Self::create(&own_folder()).or_else(|error| if own_folder().exists() { Ok(()) } else { Err(error) })?;
        }
        Self::read(folder)
    }

    pub(crate) fn for_serving(&self) -> ServerTlsConfig {
        ServerTlsConfig::new().identity(self.identity.clone()).client_ca_root(self.authority.clone())
    }

    pub(crate) fn for_calling(&self) -> ClientTlsConfig {
        ClientTlsConfig::new().identity(self.identity.clone()).ca_certificate(self.authority.clone()).domain_name(NAME)
    }
}

fn own_folder() -> PathBuf {
    let chosen = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    chosen.or_else(|| Some(env::home_dir()?.join(".config"))).unwrap_or_default().join("pigiron/certificates")
}

fn generate() -> Result<[(&'static str, String); 3], rcgen::Error> {
    // A handshake with the default, P-384, takes milliseconds, and each run makes one with every executor.
    let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.distinguished_name.push(DnType::CommonName, format!("{NAME} cluster {}", crate::unique_name()));
    let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;
    let (mut member, key) = (CertificateParams::new([NAME.to_owned()])?, new_key()?);
    member.distinguished_name.push(DnType::CommonName, NAME);
    Ok([
        (AUTHORITY, authority.pem()),
        (CERTIFICATE, member.signed_by(&key, &authority)?.pem()),
        (KEY, key.serialize_pem()),
    ])
}
