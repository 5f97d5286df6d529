//! Our codec against `amq-protocol`, which is generated from the specification.

use std::collections::BTreeMap;

use amq_protocol::frame::{AMQPFrame, parse_frame};
use amq_protocol::protocol::{AMQPClass, basic, queue};
use amq_protocol::types::parsing::parse_field_table;
use amq_protocol::types::{AMQPValue, DecimalValue, FieldTable};
use leveret::amqp::{Reply, Request};
use leveret::message::{Array, Field, Fields, Malformed, Properties, Property, Put, Table, Width};
use proptest::prelude::*;

use crate::support::client::frame;

fn theirs(payload: &[u8]) -> Option<AMQPClass> {
    match parse_frame(&frame(1, 1, payload)[..]) {
        Ok((_, AMQPFrame::Method(_, method))) => Some(method),
        _ => None,
    }
}

#[test]
fn every_request_has_the_arguments_that_the_specification_gives_it() {
    let mut checked = 0;
    for id in (10..=90).flat_map(|class| (10..=120).map(move |method| (class, method))) {
        // Zeros are a valid value of every type, so the shortest run that parses is the method's size.
        let Some(size) =
            (0..32).find(|&size| Request::read(id, &vec![0; size]).is_ok_and(|read| read != Request::Other(id)))
        else {
            continue;
        };
        let payload = |size| [&id.0.to_be_bytes()[..], &id.1.to_be_bytes(), &vec![0; size]].concat();
        assert_eq!((0..32).find(|&size| theirs(&payload(size)).is_some()), Some(size), "{id:?}");
        checked += 1;
    }
    assert_eq!(checked, 35);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn flags_are_unpacked_alike(flags in 0..32u8, name in "[a-zé]{0,40}") {
        let mut payload = vec![0, 50, 0, 10, 0, 0];
        payload.put_short(name.as_bytes());
        payload.put(&[flags, 0, 0, 0, 0]);
        let Ok(Request::QueueDeclare { queue, passive, durable, exclusive, auto_delete, no_wait, .. }) = Request::read((50, 10), &payload[4..]) else { panic!() };
        let declare = queue::Declare { queue: queue.into(), passive, durable, exclusive, auto_delete, nowait: no_wait, arguments: FieldTable::default() };
        prop_assert_eq!(theirs(&payload), Some(AMQPClass::Queue(queue::AMQPMethod::Declare(declare))));
    }

    #[test]
    fn sorting_headers_keeps_the_first_of_each_key_and_every_other_property(
        headers in prop::collection::vec(("[ab]{0,3}", "[a-z]{0,50}"), 0..30),
        content_type: Option<[u8; 3]>,
        message_id: Option<[u8; 9]>,
    ) {
        let written = |headers: &mut dyn Iterator<Item = (&String, &String)>| {
            let headers: Table = headers.map(|(key, value)| (key.as_bytes(), value.as_str().into())).collect();
            let mut bytes = Vec::new();
            Properties::default()
                .with(Property::ContentType, content_type.as_ref().map(|bytes| &bytes[..]))
                .with(Property::MessageId, message_id.as_ref().map(|bytes| &bytes[..]))
                .with_headers(headers.fields())
                .write(&mut bytes);
            bytes
        };
        let given = headers.iter().map(|(key, value)| (key, value));
        let mut sorted = Vec::new();
        Properties::write_sorted(&written(&mut given.clone()), &mut sorted);
        prop_assert_eq!(sorted, written(&mut BTreeMap::from_iter(given.rev()).into_iter()));
    }

    #[test]
    fn replies_are_read_as_they_were_meant(tag: u64, first: bool, second: bool, name in "[a-zé]{0,40}") {
        let written = |reply: Reply<'_>| {
            let mut payload = Vec::new();
            reply.write(&mut payload);
            theirs(&payload)
        };
        let nack = basic::Nack { delivery_tag: tag, multiple: first, requeue: second };
        prop_assert_eq!(written(Reply::Nack { tag, multiple: first, requeue: second }), Some(AMQPClass::Basic(basic::AMQPMethod::Nack(nack))));
        let ours = Reply::Deliver { consumer_tag: &name, tag, redelivered: first, exchange: b"x", routing_key: name.as_bytes() };
        let deliver = basic::Deliver { consumer_tag: name.as_str().into(), delivery_tag: tag, redelivered: first, exchange: "x".into(), routing_key: name.as_str().into() };
        prop_assert_eq!(written(ours), Some(AMQPClass::Basic(basic::AMQPMethod::Deliver(deliver))));
    }
}

#[test]
fn every_field_type_is_written_as_they_read_it() {
    let mut items = Vec::new();
    for (ours, expected) in [
        (Field::Bool(true), AMQPValue::Boolean(true)),
        (Field::Integer(Width::I8, -2), AMQPValue::ShortShortInt(-2)),
        (Field::Integer(Width::U8, 254), AMQPValue::ShortShortUInt(254)),
        (Field::Integer(Width::I16, -300), AMQPValue::ShortInt(-300)),
        (Field::Integer(Width::U16, 65_000), AMQPValue::ShortUInt(65_000)),
        (Field::Integer(Width::I32, -70_000), AMQPValue::LongInt(-70_000)),
        (Field::Integer(Width::U32, 1 << 31), AMQPValue::LongUInt(1 << 31)),
        (Field::Integer(Width::I64, i64::MIN), AMQPValue::LongLongInt(i64::MIN)),
        (Field::Float(1.5), AMQPValue::Float(1.5)),
        (Field::Double(-0.1), AMQPValue::Double(-0.1)),
        (Field::Decimal { places: 2, digits: 1999 }, AMQPValue::DecimalValue(DecimalValue { scale: 2, value: 1999 })),
        (Field::Timestamp(1 << 40), AMQPValue::Timestamp(1 << 40)),
        (Field::Text(b"text"), AMQPValue::LongString("text".into())),
        (Field::Bytes(&[0, 255]), AMQPValue::ByteArray(vec![0, 255].into())),
        (Field::Array(Array::of([Field::Void], &mut items)), AMQPValue::FieldArray(vec![AMQPValue::Void].into())),
        (Field::Table(Fields::default()), AMQPValue::FieldTable(FieldTable::default())),
    ] {
        let (table, mut bytes) = (Table::default().with("k", ours), Vec::new());
        bytes.put_long(table.fields().as_bytes());
        assert_eq!(parse_field_table(&bytes[..]).unwrap().1.inner().get("k"), Some(&expected));
        assert_eq!(Fields::parse(&bytes[4..]).unwrap().get("k"), Some(ours));
    }
}

#[test]
fn a_table_may_nest_to_the_limit_and_no_further() {
    let nested = |depth| (1..depth).fold(Table::default(), |inner, _| Table::default().with("k", &inner));
    assert!(Fields::parse(nested(Fields::MAX_DEPTH).fields().as_bytes()).is_ok());
    assert_eq!(Fields::parse(nested(Fields::MAX_DEPTH + 1).fields().as_bytes()), Err(Malformed::TooDeep));
}
