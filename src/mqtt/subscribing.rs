//! SUBSCRIBE and UNSUBSCRIBE.

use std::rc::Rc;

use super::connection::Connection;
use super::convert::{check_length, key_of, put_topic};
use super::packet::{Filter, Filters, SUBACK, UNSUBACK};
use super::properties::SUBSCRIPTION_ID;
use super::reason::{Fault, Reason};
use super::session::{Session, queue_name};
use super::subscriptions::{Subscriptions, arguments_for};
use crate::audit::Detail;
use crate::broker::Broker;
use crate::exchange::{Binding, Destination, Likeness, Trie};
use crate::message::{Fields, Table, phrase, text};
use crate::refusal::Result;
use crate::session::{Protocol, Sessions};
use crate::topology::{BindingSpec, Target};

/// The work of making or removing one binding.
const WORK_PER_FILTER: usize = 50;
/// How many of a packet's filters the audit tries on how many retained messages.
const AUDITED_FILTERS: usize = 16;
const AUDITED_RETAINED: usize = 1000;

impl Connection {
    /// As in RabbitMQ, one filter that is refused fails those after it, and the connection ends after the SUBACK.
    pub(super) fn subscribe(&mut self, sessions: &mut Sessions, request: &Filters<'_>) -> Result<(), Fault> {
        let (id, mut codes, mut fatal) = (request.properties.number(SUBSCRIPTION_ID), Vec::new(), None);
        for (index, filter) in request.filters.iter().enumerate() {
            let broker = &mut *sessions.command();
            match self.add_subscription(broker, filter, id, index < AUDITED_FILTERS) {
                Ok(qos) => codes.push(qos),
                Err(Fault { refusal, reason }) => {
                    let reason = reason.unwrap_or_else(|| Reason::of(&refusal));
                    let code = if self.is_v5 { reason } else { Reason::Unspecified } as u8;
                    if self.session.tolerates(broker, &refusal) {
                        codes.push(code);
                    } else {
                        codes.resize(request.filters.len(), code);
                        fatal = Some(Fault { refusal, reason: None });
                        break;
                    }
                }
            }
        }
        let explanation = fatal.as_ref().map(|fault| self.explanation_of(&fault.refusal)).unwrap_or_default();
        self.answer(sessions, SUBACK, request, &explanation, &codes);
        if let Some(fault) = fatal {
            return Err(fault);
        }
        // What the next packet causes comes after the retained messages.
        self.write_pending(sessions);
        Ok(())
    }

    pub(super) fn unsubscribe(&mut self, sessions: &mut Sessions, request: &Filters<'_>) {
        self.write_pending(sessions);
        let mut codes = Vec::new();
        for filter in &request.filters {
            let reason = match self.session.subscriptions.get(&key_of(filter.topic.as_bytes())) {
                Some(binding) => self.session.unbind(&mut sessions.command(), &binding).err().as_ref().map(Reason::of),
                None => Some(Reason::NoSubscriptionExisted),
            };
            codes.extend(self.is_v5.then_some(reason.unwrap_or(Reason::Success) as u8));
        }
        self.answer(sessions, UNSUBACK, request, &[], &codes);
    }

    fn answer(&mut self, sessions: &mut Sessions, first: u8, request: &Filters<'_>, properties: &[u8], codes: &[u8]) {
        sessions.spend(WORK_PER_FILTER * request.filters.len());
        if self.session.expiry > 0 {
            self.socket.outgoing.hold_until_synced(sessions);
        }
        if self.socket.is_open() {
            self.write_with_properties(first, &request.id.to_be_bytes(), properties, codes);
        }
    }

    /// Returns the QoS that it is granted.
    fn add_subscription(
        &mut self,
        broker: &mut Broker,
        filter: &Filter<'_>,
        id: Option<u32>,
        is_audited: bool,
    ) -> Result<u8, Fault> {
        broker.connections.channel(self.session.channel)?;
        check_length(filter.topic.as_bytes(), Reason::TopicFilterInvalid)?;
        let (key, qos) = (key_of(filter.topic.as_bytes()), filter.qos.min(1));
        let arguments = if self.is_v5 { arguments_for(filter, qos, id, &key) } else { Table::default() };
        let destination = Destination::Queue(self.session.queue_for(broker, qos)?);
        let old = self.session.subscriptions.get(&key);
        let (binding, is_new) = match old {
            Some(old) if old.destination == destination && old.arguments == arguments => (old, false),
            old => {
                let binding = self.session.bind(broker, &key, qos, arguments.fields())?;
                if let Some(old) = old {
                    self.session.unbind(broker, &old)?;
                }
                self.session.subscriptions.insert(&binding, self.is_v5);
                (binding, true)
            }
        };
        let wants_retained = filter.retain_handling == 0 || (filter.retain_handling == 1 && is_new);
        if wants_retained && self.session.vhost(broker).retained(key.as_bytes()).is_some() {
            self.deliveries.retained.push_back(Rc::clone(&binding));
        }
        if is_audited {
            self.session.audit(broker, filter, wants_retained.then_some(&binding));
        }
        Ok(qos)
    }
}

impl Session {
    fn bind(&self, broker: &mut Broker, key: &str, qos: u8, arguments: Fields<'_>) -> Result<Rc<Binding>> {
        let (config, queue) = (broker.cx.config.clone(), queue_name(&self.client_id, qos));
        let source = &config.mqtt.exchange;
        let spec = BindingSpec { source, target: Target::Queue, destination: &queue, key, arguments };
        broker.bind(self.channel, spec, Likeness::Exact)?;
        broker.connections.charge(self.connection, Subscriptions::cost(key), &mut broker.cx)?;
        let binding = broker.topology.resolve_binding(broker.connections[self.connection].vhost, spec)?;
        let shared = broker.topology[binding.source].find_binding(&binding, Likeness::Exact).cloned();
        Ok(shared.unwrap_or_else(|| Rc::new(binding)))
    }

    fn unbind(&mut self, broker: &mut Broker, binding: &Binding) -> Result<()> {
        let (config, queue) = (broker.cx.config.clone(), queue_name(&self.client_id, self.qos_of(binding)));
        let (source, key, arguments) = (&config.mqtt.exchange, &binding.key, binding.arguments.fields());
        let spec = BindingSpec { source, target: Target::Queue, destination: &queue, key, arguments };
        broker.unbind(self.channel, spec, Likeness::Exact)?;
        broker.connections.refund(self.connection, Subscriptions::cost(key), &mut broker.cx);
        self.subscriptions.remove(binding);
        Ok(())
    }

    pub fn qos_of(&self, subscription: &Binding) -> u8 {
        (self.queues[1].map(Destination::Queue) == Some(subscription.destination)).into()
    }

    /// Notes what the filter asks for and will not get. It has a `binding` if it asks for retained messages.
    fn audit(
        &self,
        broker: &mut Broker,
        &Filter { topic: filter, qos, .. }: &Filter<'_>,
        binding: Option<&Rc<Binding>>,
    ) {
        if qos == 2 {
            self.note_unsupported(broker, &|| Detail::QosTwo);
        }
        if filter.starts_with("$share/") {
            self.note_unsupported(broker, &|| phrase!(Detail::SharedSubscription { filter }));
        } else if filter.contains('.') {
            self.note_unsupported(broker, &|| phrase!(Detail::DotInFilter { filter }));
        }
        let Some(binding) = binding.filter(|binding| binding.key.contains(['*', '#'])) else { return };
        let (mut trie, mut topic) = (Trie::default(), Vec::new());
        trie.insert(binding);
        for key in self.vhost(broker).retained_keys().take(AUDITED_RETAINED) {
            trie.route(key.as_bytes(), &mut |_| put_topic(&mut topic, key.as_bytes()));
            if !topic.is_empty() {
                break;
            }
        }
        if !topic.is_empty() {
            self.note_unsupported(broker, &|| phrase!(Detail::RetainedOnWildcard { filter, topic: text(&topic) }));
        }
    }
}
