//! Why a message did, or did not, take one way out of an exchange.

use crate::message::{Text, phrases};

phrases! {
    Why {
        Fanout => "a fanout exchange sends to every binding";

        SameKey { bound: Text } => "the key is `{bound}`";
        OtherKey { bound: Text, key: Text } => "`{bound}` is not `{key}`";
        WildcardInDirect { bound: Text, key: Text } => "`{bound}` is not `{key}`: a direct exchange has no wildcards";

        PatternMatches { pattern: Text } => "`{pattern}` matches the key";
        OtherWord { pattern: Text, position: usize, wanted: Text, given: Text }
            => "`{pattern}` wants `{wanted}` as word {position}; this key has `{given}`";
        OtherWordCount { pattern: Text, after: Option<Text>, takes: usize, or_more: bool, has: usize }
            => "`{pattern}` takes {}{} word{}{}; this key has {}" with
                if *or_more { "at least " } else { "" },
                spell(*takes),
                if *takes == 1 { "" } else { "s" },
                after.as_ref().map(|stem| format!(" after `{stem}`")).unwrap_or_default(),
                spell(*has);
        WordsNotFound { pattern: Text, words: Vec<Text>, at_end: bool, key: Text }
            => "`{pattern}` wants `{}` {} the key; this key is `{key}`" with
                words.join("`, then `"),
                if *at_end { "to end" } else { "in" };

        Chance => "one binding is picked at random for each message";

        HeadersMatch => "the headers match";
        NoHeaderCounts => "it needs any one of its headers, and names none that counts";
        NeedsAnyHeader { unmet: Vec<HeaderMiss> } => "it needs any one of its headers, but {}" with list(unmet);
        NeedsAllHeaders { unmet: Vec<HeaderMiss> } => "it needs all of its headers, but {}" with list(unmet);

        HashesHere => "the message hashes to this binding";
        HashesElsewhere => "the message hashes to another binding";

        Delayed { delay: u64 } => "it waits {delay} ms for its `x-delay`";
        QueueNamedByKey => "the default exchange sends to the queue that the key names";
        NoQueueNamed { key: Text } => "no queue is named `{key}`";
        Alternate => "no binding matched, and this is the alternate exchange";
        AlternateMissing { alternate: Text } => "its alternate exchange, `{alternate}`, does not exist";
        NoBindings => "it has no bindings";
    }
}

phrases! {
    /// How one header falls short of what a binding asks.
    HeaderMiss {
        Missing { header: Text } => "`{header}` is missing";
        OtherType { header: Text, value: Text, given: Text, wanted: Text }
            => "`{header}` is of type {given}, not {wanted}";
        OtherValue { header: Text, given: Text, wanted: Text } => "`{header}` is `{given}`, not `{wanted}`";
    }
}

fn spell(count: usize) -> String {
    ["zero", "one", "two", "three", "four", "five"].get(count).map_or_else(|| count.to_string(), |&word| word.into())
}

fn list(unmet: &[HeaderMiss]) -> String {
    unmet.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ")
}
