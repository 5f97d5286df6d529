use crate::message::{Text, phrases};

phrases! {
    /// What is wrong with the value of an argument or a property. The texts are RabbitMQ's Erlang terms.
    Complaint {
        WrongType { given: Text } => "{{unacceptable_type,{given}}}";
        NotAnInteger { given: Text } => r#""expected integer, got {given}""#;
        NameTooLong => "name_too_long";
        NotAChoice { value: Text, choices: Vec<Text>, term: Text } => "{term}";
        NotAnAge { value: Text } => "invalid_max_age";
        Negative { value: Text } => "{{value_negative,{value}}}";
        Zero => "{{value_zero,0}}";
        OverTenYears { value: Text } => "{{value_too_large,{value}}}";
        OutOfRange { value: Text, least: Text, most: Text } => "{{max_value_exceeded,{value}}}";
        NeedsDeadLetterExchange => "routing_key_but_no_dlx_defined";
        NoDigits => "no_integer";
        TextAfterDigits { leftover: Text } => r#"{{leftover_string,"{leftover}"}}"#;
        NotAStreamOffset { given: Text, value: Text } => "{{invalid_stream_offset_arg,{{{given},{value}}}}}";
    }
}
