//! RabbitMQ's password hashes: in Base64, a 4-byte salt and then the digest of the salt and the password.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::Md5;
use sha2::{Digest, Sha256, Sha512};

use crate::refusal::{Result, refusal};

const SALT: usize = 4;
const PREFIX: &str = "rabbit_password_hashing_";

/// How a user's password is given. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Copy)]
pub enum Secret<'a> {
    Password(&'a str),
    /// An empty hash makes a user who cannot log in. With no `algorithm`, the hash's length decides.
    Hash {
        hash: &'a str,
        algorithm: Option<&'a str>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Algorithm {
    Sha256,
    Sha512,
    Md5,
}

impl Algorithm {
    const ALL: [Self; 3] = [Self::Sha256, Self::Sha512, Self::Md5];

    fn name(self) -> &'static str {
        match self {
            Self::Sha256 => "sha256",
            Self::Sha512 => "sha512",
            Self::Md5 => "md5",
        }
    }

    fn hash(self, salt: &[u8], password: &[u8]) -> Vec<u8> {
        let salted = [salt, password].concat();
        match self {
            Self::Sha256 => [salt, &Sha256::digest(salted)].concat(),
            Self::Sha512 => [salt, &Sha512::digest(salted)].concat(),
            Self::Md5 => [salt, &Md5::digest(salted)].concat(),
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct PasswordHash {
    algorithm: Algorithm,
    hash: Vec<u8>,
}

impl PasswordHash {
    pub fn new(secret: Secret<'_>, salt: [u8; SALT]) -> Result<Self> {
        let (hash, named) = match secret {
            Secret::Password(password) => return Ok(Self::of(password, salt)),
            Secret::Hash { hash, algorithm } => (hash, algorithm),
        };
        let hash = BASE64_STANDARD.decode(hash).map_err(|_| refusal!(HashNotBase64))?;
        let mut algorithms = Algorithm::ALL.into_iter();
        let algorithm = match named {
            Some(name) => algorithms
                .find(|algorithm| name.strip_prefix(PREFIX).unwrap_or(name).eq_ignore_ascii_case(algorithm.name()))
                .ok_or_else(|| refusal!(UnknownHashAlgorithm { algorithm: name }))?,
            None => algorithms.find(|each| each.hash(&salt, b"").len() == hash.len()).unwrap_or(Algorithm::Sha256),
        };
        Ok(Self { algorithm, hash })
    }

    pub fn of(password: &str, salt: [u8; SALT]) -> Self {
        Self { algorithm: Algorithm::Sha256, hash: Algorithm::Sha256.hash(&salt, password.as_bytes()) }
    }

    pub fn accepts(&self, password: &[u8]) -> bool {
        self.hash.get(..SALT).is_some_and(|salt| self.algorithm.hash(salt, password) == self.hash)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.hash.len()
    }

    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(&self.hash)
    }

    pub fn algorithm(&self) -> String {
        [PREFIX, self.algorithm.name()].concat()
    }
}
