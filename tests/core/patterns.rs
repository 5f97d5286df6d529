//! Permission and policy patterns are written for PCRE, and must mean the same here or be refused.

use leveret::pattern::{Invalid, Pattern};
use proptest::prelude::*;
use proptest::sample::select;

fn matches(pattern: &str, name: &str) -> bool {
    Pattern::new(pattern).unwrap_or_else(|why| panic!("{pattern}: {why}")).matches(name)
}

#[test]
fn pcre_spellings_keep_their_meaning() {
    for (pattern, matching, other) in [
        (r"\Aorders\z", "orders", "orders\n"),
        (r"^orders$", "orders\n", "orders\n\n"),
        (r"^[[:alpha:]]+[[:digit:]]$", "abc1", "a:]1"),
        (r"^[^[:punct:]][[:^alpha:]]$", "aé", "[1"),
        (r"^[]a]$", "]", "b"),
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^\Qa.b\E+$", "a.bb", "axb"),
        (r"^[\Qa-c]\E]$", "]", "b"),
        (r"\Q(a|\", r"(a|\", "a"),
        (r"(?i)^orders$", "ORDERS", "order"),
        (r"(?i)^заказы-[é]-łódź$", "ЗАКАЗЫ-É-ŁÓDŹ", "заказы-e-łódź"),
        (r"^(a(?i)b)c$", "aBc", "aBC"),
        (r"(?i)^a(?-i:b)$", "Ab", "AB"),
        (r"(?s)^a.b(?#why)$", "a\nb", "ab"),
        (r"(?m)^b$", "a\nb\nc", "ab"),
        (r"^(?P<team>a|b)(?<dot>\.)", "a.x", "c.x"),
        (r"^(?!amq\.).*", "orders", "amq.gen"),
        (r"(?<!\.dlq|\.retry)$", "orders", "orders.retry"),
        (r"\borders\b", "eu.orders", "eu_orders"),
        (r"^(\w+)\.\1$", "eu.eu", "eu.us"),
        (r"(?i)^(\w+?)\1$", "euEU", "eu"),
        (r"^(a)?b\1$", "aba", "b"),
        (r"^(a*)*b\1$", "aab", "aac"),
        (r"^{username}-a{,2}$", "{username}-a{,2}", "{username}-a"),
        (r"^\x41\x{42}\103\cI[\b]$", "ABC\t\x08", "ABC"),
        (r"^.$", "🐇", "ab"),
        (r"^a\\z$", r"a\z", "a"),
        ("^$", "", "a"),
    ] {
        assert!(matches(pattern, matching), "{pattern} should match {matching:?}");
        assert!(!matches(pattern, other), "{pattern} should not match {other:?}");
    }
}

#[test]
fn a_refusal_names_its_cause() {
    for (pattern, cause) in [
        ("(", "a group is not closed"),
        ("a)", "a ) closes no group"),
        ("[a", "a class is not closed"),
        ("a\\", "it ends with a backslash"),
        ("*", "a quantifier follows nothing that can be repeated"),
        ("a**", "a quantifier follows nothing that can be repeated"),
        ("[z-a]", "the ends of a range are out of order"),
        ("a{2,1}", "the ends of a range are out of order"),
        (r"(a)\2", "it refers to a group that it does not have"),
        ("(?<a-b>c)", "a group's name is not made of letters, digits and underscores"),
        (r"\x{d800}", "an escape stands for no character"),
        (r"\p{L}", r"\p is not supported"),
        ("(?>a)", "(?> is not supported"),
        ("a++", "a possessive quantifier is not supported"),
        ("[[:vowel:]]", "[:vowel:] is not supported"),
    ] {
        assert_eq!(Pattern::new(pattern).unwrap_err().to_string(), cause, "{pattern}");
    }
}

#[test]
fn what_is_too_large_or_too_deep_is_refused() {
    for pattern in ["(a|){99999999}", "((a{999}){999}){999}", "(((){60000}){60000}){60000}a", &"a".repeat(70_000)] {
        assert_eq!(Pattern::new(pattern).unwrap_err(), Invalid::TooLarge);
    }
    let nested = |depth| format!("{}a{}", "(?=".repeat(depth), ")".repeat(depth));
    assert!(matches(&nested(250), "a"));
    assert_eq!(Pattern::new(&nested(251)).unwrap_err(), Invalid::TooDeep);
    assert_eq!(Pattern::new(&"(".repeat(60_000)).unwrap_err(), Invalid::TooDeep);
}

#[test]
fn a_long_list_of_names_is_not_too_large() {
    let names: Vec<_> = (0..1500).map(|n| format!(r"tenant-{n}\.orders\.created")).collect();
    let pattern = Pattern::new(&format!("^({})$", names.join("|"))).unwrap();
    assert!(pattern.matches("tenant-1499.orders.created") && !pattern.matches("tenant-1500.orders.created"));
    assert!(pattern.footprint() > 10 * pattern.source().len());
}

/// Each match is by the last branch, which a search that ran out of steps would never reach.
#[test]
fn ambiguous_patterns_are_searched_to_the_end() {
    let (words, reply) = ("^([a-z0-9]+[._-]?)+$", "replies.3f2b8c1e9d4a47f0b6c5d8e7a1b2c3d4.worker:1");
    assert!(!matches(words, reply));
    assert!(matches(&format!("{words}|:1$"), reply));
    for ambiguous in ["(a*)*b", "(a|aa)+b", "(.*){20}b", "((?=(a*)*c)a)*b", "(?=(?=(?=(?=.*c).*c).*c).*c)b"] {
        assert!(matches(&format!("{ambiguous}|c$"), &format!("{}c", "a".repeat(254))), "{ambiguous}");
    }
}

#[test]
fn a_search_that_runs_out_of_steps_finds_nothing() {
    let pattern = Pattern::new(r"^(a+)+\1b|c$").unwrap();
    assert!(!pattern.matches(&format!("{}c", "a".repeat(60))));
    assert!(pattern.matches("aaaac"));
}

#[test]
fn patterns_that_match_everything_say_so() {
    for pattern in [".*", "", "^", "^.*", "(.*)", "^(a|.*)", ".*?"] {
        assert!(Pattern::new(pattern).unwrap().matches_all(), "{pattern}");
    }
    for pattern in [".+", "^$", "^.*$", "a.*"] {
        assert!(!Pattern::new(pattern).unwrap().matches_all(), "{pattern}");
    }
}

#[test]
fn never_keeps_its_source_and_matches_nothing() {
    let pattern = Pattern::never(".*");
    assert_eq!((&**pattern.source(), pattern.matches(""), pattern.matches_all()), (".*", false, false));
}

/// Patterns that PCRE and JavaScript read alike, on names without a newline.
fn common_pattern(atoms: &'static [&'static str]) -> impl Strategy<Value = String> {
    let quantifier = || select(&["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,}", "{1,2}?"][..]);
    let leaf = prop_oneof![
        4 => (select(atoms), quantifier()).prop_map(|(atom, count)| format!("{atom}{count}")),
        1 => select(&["^", "$", r"\b", r"\B", ""][..]).prop_map(String::from),
    ];
    leaf.prop_recursive(3, 16, 3, move |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|items| items.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(one, other)| format!("{one}|{other}")),
            2 => (inner.clone(), quantifier()).prop_map(|(body, count)| format!("({body}){count}")),
            2 => (select(&["=", "!", "<=", "<!"][..]), inner).prop_map(|(look, body)| format!("(?{look}{body})")),
        ]
    })
}

const ATOMS: &[&str] = &["a", "b", "A", "é", r"\.", ".", "[ab]", "[^a]", "[a-é]", r"\w", r"\W", r"[\d.]", r"[^\D]"];

fn agrees_with_regress(source: &str, ignore_case: bool, names: &[String]) -> Result<(), TestCaseError> {
    let ours = Pattern::new(&format!("{}{source}", if ignore_case { "(?i)" } else { "" })).unwrap();
    let flags = regress::Flags { icase: ignore_case, no_opt: true, ..Default::default() };
    let theirs = regress::Regex::with_flags(source, flags).unwrap();
    for name in names {
        // Its default backend never returns from `^((\W?){1,2}?){0,2}$`.
        let found = regress::backends::find::<regress::backends::PikeVMExecutor>(&theirs, name, 0).next();
        prop_assert_eq!(ours.matches(name), found.is_some(), "{} on {:?}", source, name);
    }
    Ok(())
}

fn text(parts: &'static [&'static str], longest: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(parts), 0..=longest).prop_map(|parts| parts.concat())
}

fn names() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(text(&["a", "a", "b", "A", "é", "É", ".", "1"], 6), 24)
}

const SYNTAX: &[&str] = &[
    "(", ")", "(?", "[", "]", "[:", ":]", "{", "}", ",", "1", "0", "\\", "Q", "E", "x", "c", "<", ">", "=", "!", "|",
    "*", "+", "?", "-", "^", "$", ".", "a", "é", "i", "#", r"\1", "(a)",
];

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn another_engine_agrees(source in common_pattern(ATOMS), whole: bool, ignore_case: bool, names in names()) {
        agrees_with_regress(&if whole { format!("^(?:{source})$") } else { source }, ignore_case, &names)?;
    }

    /// The two differ on a group that has not matched, so this one always has.
    #[test]
    fn another_engine_agrees_on_back_references(
        group in common_pattern(ATOMS),
        rest in common_pattern(&["a", ".", r"\1", r"\1"]),
        ignore_case: bool,
        names in names(),
    ) {
        agrees_with_regress(&format!("^({group})(?:{rest})$"), ignore_case, &names)?;
    }

    #[test]
    fn any_text_is_refused_or_can_be_searched_for(sources in prop::collection::vec(text(SYNTAX, 8), 40)) {
        for pattern in sources.iter().filter_map(|source| Pattern::new(source).ok()) {
            let found = ["", "aé1", "é\na"].map(|name| pattern.matches(name));
            prop_assert!(!pattern.matches_all() || found == [true; 3]);
        }
    }
}
