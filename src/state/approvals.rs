//! Questions put to a person, and their answers. A file each, so parallel commands need no lock.
//!
//! A request waits in `requests/` until `approve` copies it to `approved/`. A question that the shim puts in the
//! agent's own prompt waits in `grants/`, under the hash of a token that only the approved command carries.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::files::children;
use crate::text::digest;

const HOUR: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Copy)]
enum Shelf {
    Requests,
    Approved,
    Grants,
}

impl Shelf {
    fn folder(self) -> Result<PathBuf> {
        Ok(crate::dirs::state()?.join(match self {
            Self::Requests => "requests",
            Self::Approved => "approved",
            Self::Grants => "grants",
        }))
    }

    fn lifetime(self) -> Duration {
        match self {
            Self::Requests => 24 * HOUR,
            Self::Approved | Self::Grants => HOUR,
        }
    }

    /// The files still in date, oldest first. Lapsed ones are cleared away.
    fn current(self) -> Vec<PathBuf> {
        let mut dated = Vec::new();
        for path in self.folder().map(|folder| children(&folder)).unwrap_or_default() {
            let Ok(written) = path.metadata().and_then(|file| file.modified()) else { continue };
            if written.elapsed().unwrap_or_default() > self.lifetime() {
                _ = std::fs::remove_file(&path);
            } else if path.extension().is_some_and(|extension| extension == "json") {
                dated.push((written, path));
            }
        }
        dated.sort();
        dated.into_iter().map(|(_, path)| path).collect()
    }

    fn put(self, name: &str, request: &Request) -> Result<()> {
        self.current();
        super::save(&self.folder()?.join(format!("{name}.json")), request)
    }

    fn find(self, name: &str) -> Option<PathBuf> {
        self.current().into_iter().find(|path| path.file_stem().is_some_and(|stem| stem == name))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    /// The same question always gets the same ID.
    pub id: String,
    pub place: String,
    pub actor: String,
    pub rules: Vec<String>,
    /// What the person is shown.
    pub text: String,
    /// One [`key`] for each thing shown.
    keys: Vec<String>,
}

/// Stands for one thing that one rule stopped in one place.
pub fn key(place: &Path, rule: &str, subject: &[u8]) -> String {
    digest([place.as_os_str().as_encoded_bytes(), rule.as_bytes(), subject])
}

impl Request {
    pub fn new(place: String, actor: String, rules: Vec<String>, text: String, keys: Vec<String>) -> Self {
        let id = digest(keys.iter().map(String::as_bytes))[..8].to_owned();
        Self { id, place, actor, rules, text, keys }
    }

    /// Leaves the request for `approve` to find.
    pub fn file(&self) -> Result<()> {
        Shelf::Requests.put(&self.id, self)
    }

    pub fn find(id: &str) -> Option<Self> {
        super::load(&Shelf::Requests.find(id)?)
    }

    /// Those that wait for an answer, newest first.
    pub fn waiting() -> impl Iterator<Item = Self> {
        Shelf::Requests.current().into_iter().rev().filter_map(|path| super::load(&path))
    }

    pub fn approve(&self) -> Result<()> {
        Shelf::Approved.put(&self.id, self)?;
        crate::files::remove_if_present(&Shelf::Requests.folder()?.join(format!("{}.json", self.id)))
    }

    /// A token for the approved command's environment. Only its hash is stored, so a No leaves nothing that can be used.
    pub fn offer_grant(&self) -> Result<String> {
        let token = super::random_token()?;
        Shelf::Grants.put(&digest([token.as_bytes()]), self)?;
        Ok(token)
    }
}

/// Turns a grant into an approval, once.
pub fn redeem_grant(token: &std::ffi::OsStr) -> Option<Request> {
    let path = Shelf::Grants.find(&digest([token.as_encoded_bytes()]))?;
    let request: Request = super::load(&path)?;
    std::fs::remove_file(path).ok()?;
    request.approve().ok()?;
    Some(request)
}

/// Everything that a person has said yes to in the last hour.
pub struct Approved(Vec<(PathBuf, HashSet<String>)>);

impl Approved {
    pub fn load() -> Self {
        let keys =
            |path: PathBuf| Some((path.clone(), super::load::<Request>(&path)?.keys.into_iter().collect()));
        Self(Shelf::Approved.current().into_iter().filter_map(keys).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, key: &str) -> bool {
        self.0.iter().any(|(_, keys)| keys.contains(key))
    }

    /// Withdraws the yes that covers this key.
    pub fn spend(&self, key: &str) {
        for (path, _) in self.0.iter().filter(|(_, keys)| keys.contains(key)) {
            _ = std::fs::remove_file(path);
        }
    }
}
