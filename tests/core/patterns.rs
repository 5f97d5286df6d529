//! Permission and policy patterns are written for PCRE, and must mean the same here or be refused.

use leveret::broker::Right;

use crate::support::Rig;

fn reads(pattern: &str, name: &str) -> Result<bool, String> {
    let mut broker = Rig::new().broker;
    broker.set_permissions("guest", "/", ["", "", pattern]).map_err(|refusal| refusal.to_string())?;
    Ok(broker.permits("guest", "/", Right::Read, name))
}

#[test]
fn pcre_spellings_keep_their_meaning() {
    for (pattern, matching, other) in [
        (r"\Aorders\z", "orders", "Aordersz"),
        (r"^[[:alpha:]]+[[:digit:]]$", "abc1", "a:]1"),
        (r"^[^[:punct:]]$", "a", "["),
        (r"^[]a]$", "]", "b"),
        (r"^\Qa.b\E$", "a.b", "axb"),
        (r"(?i)^orders$", "ORDERS", "order"),
        (r"^(?P<team>a|b)\.", "a.x", "c.x"),
        (r"^(?!amq\.).*", "orders", "amq.gen"),
        (r"^a\\z$", r"a\z", "a"),
        ("", "", "anything"),
    ] {
        assert_eq!((pattern, reads(pattern, matching), reads(pattern, other)), (pattern, Ok(true), Ok(false)));
    }
}

#[test]
fn what_javascript_would_misread_is_refused() {
    for pattern in [r"\p{L}", r"\h", r"\x{41}", "[[:nothing:]]", "a++", "(", "\\"] {
        assert!(reads(pattern, "a").unwrap_err().contains("is not a valid pattern"), "{pattern}");
    }
}
