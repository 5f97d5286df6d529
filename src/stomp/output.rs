//! Writing frames to a client.

use super::syntax::{put_decimal, put_escaped};
use crate::message::Put;

pub trait Frames {
    fn header(&mut self, name: &str, value: &[u8]);

    fn number_header(&mut self, name: &str, value: u64);

    /// Ends a frame whose command and headers have been written.
    fn body(&mut self, body: &[u8]);

    fn receipt(&mut self, id: &[u8]);

    /// `subscription` is the id of the one that it is about, if any.
    fn error(&mut self, title: &str, subscription: Option<&str>, detail: &str);
}

impl Frames for Vec<u8> {
    fn header(&mut self, name: &str, value: &[u8]) {
        self.put(name.as_bytes());
        self.push(b':');
        put_escaped(self, value);
        self.push(b'\n');
    }

    fn number_header(&mut self, name: &str, value: u64) {
        self.put(name.as_bytes());
        self.push(b':');
        put_decimal(self, value);
        self.push(b'\n');
    }

    fn body(&mut self, body: &[u8]) {
        if !body.is_empty() {
            self.number_header("content-length", body.len() as u64);
        }
        self.reserve(body.len() + 3);
        self.push(b'\n');
        self.put(body);
        self.put_array(*b"\0\n");
    }

    fn receipt(&mut self, id: &[u8]) {
        self.put(b"RECEIPT\n");
        self.header("receipt-id", id);
        self.body(&[]);
    }

    fn error(&mut self, title: &str, subscription: Option<&str>, detail: &str) {
        self.put(b"ERROR\n");
        self.header("message", title.as_bytes());
        self.put(b"content-type:text/plain\nversion:1.0,1.1,1.2\n");
        if let Some(id) = subscription {
            self.header("subscription", id.as_bytes());
        }
        self.body(detail.as_bytes());
    }
}
