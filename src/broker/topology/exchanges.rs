use super::{RESERVED, Vhost, check_not_reserved, exchange_argument, without_line_breaks};
use crate::broker::Broker;
use crate::broker::access::Right;
use crate::broker::definitions::Definition;
use crate::exchange::{ALTERNATE, Destination, Exchange, ExchangeSpec};
use crate::ids::{ChannelId, ExchangeId, VhostId};
use crate::message::{Key, Result, refusal, text};

pub(super) fn check_not_default(exchange: &str) -> Result<()> {
    if exchange.is_empty() {
        return Err(refusal!(AccessRefused, "operation not permitted on the default exchange"));
    }
    Ok(())
}

impl Vhost {
    #[inline]
    pub fn find_exchange(&self, name: &[u8]) -> Result<ExchangeId> {
        self.exchanges.get(&Key(name)).copied().ok_or_else(|| refusal!(NotFound, "no {}", self.exchange(&text(name))))
    }
}

impl Broker {
    pub fn declare_exchange(&mut self, channel: ChannelId, name: &str, spec: ExchangeSpec) -> Result<()> {
        let (channel, name) = (self.channel(channel)?, &*without_line_breaks(name));
        let vhost = &self.vhosts[channel.vhost];
        let resource = vhost.exchange(name);
        ExchangeSpec::check_kind(&spec.kind)?;
        check_not_default(name)?;
        self.permit(channel, Right::Configure, resource)?;
        match vhost.exchanges.get(name.as_bytes()) {
            Some(_) if self.options.ignore_redeclare => return Ok(()),
            Some(&id) => return self.exchanges[id].spec.check_redeclare(&spec, resource),
            None => check_not_reserved(resource)?,
        }
        if let Some(alternate) = exchange_argument(&spec.arguments, ALTERNATE, resource)? {
            self.permit(channel, Right::Read, resource)?;
            self.permit(channel, Right::Write, vhost.exchange(alternate))?;
        }
        self.add_exchange(channel.vhost, name, spec).map(drop)
    }

    pub fn check_exchange(&self, channel: ChannelId, name: &str) -> Result<()> {
        let (channel, name) = (self.channel(channel)?, without_line_breaks(name));
        check_not_default(&name)?;
        self.vhosts[channel.vhost].find_exchange(name.as_bytes()).map(drop)
    }

    pub fn delete_exchange(&mut self, channel: ChannelId, name: &str, if_unused: bool) -> Result<()> {
        let (channel, name) = (self.channel(channel)?, &*without_line_breaks(name));
        let vhost = &self.vhosts[channel.vhost];
        let resource = vhost.exchange(name);
        check_not_default(name)?;
        if name.starts_with(RESERVED) {
            return Err(refusal!(AccessRefused, "deletion of system {resource} not allowed"));
        }
        self.permit(channel, Right::Configure, resource)?;
        let Some(&id) = vhost.exchanges.get(name.as_bytes()) else { return Ok(()) };
        if if_unused && !self.exchanges[id].bindings().is_empty() {
            return Err(refusal!(PreconditionFailed, "{resource} in use"));
        }
        self.remove_exchange(id);
        self.conclude();
        Ok(())
    }

    pub(in crate::broker) fn add_exchange(
        &mut self,
        vhost: VhostId,
        name: &str,
        spec: ExchangeSpec,
    ) -> Result<ExchangeId> {
        exchange_argument(&spec.arguments, ALTERNATE, self.vhosts[vhost].exchange(name))?;
        self.check_room_to_declare()?;
        let exchange = Exchange::new(name.into(), vhost, spec)?;
        let (name, delays) = (exchange.name.clone(), exchange.delays());
        let id = self.exchanges.insert(exchange);
        self.vhosts[vhost].exchanges.insert(name, id);
        if delays {
            self.start_delaying(id);
        }
        self.apply_exchange_policy(id);
        self.on_defined(Definition::Exchange(id));
        Ok(id)
    }

    pub(in crate::broker) fn remove_exchange(&mut self, id: ExchangeId) {
        self.remove_exchanges(vec![id]);
    }

    /// Removes them, and each auto-delete exchange that is left without bindings in turn.
    pub(super) fn remove_exchanges(&mut self, mut doomed: Vec<ExchangeId>) {
        while let Some(id) = doomed.pop() {
            if !self.exchanges.contains_key(id) {
                continue;
            }
            while let Some(binding) = self.exchanges[id].bindings().last() {
                self.remove_binding(&binding.clone());
            }
            doomed.extend(self.remove_bindings_to(Destination::Exchange(id)));
            self.on_removed(Definition::Exchange(id));
            self.stop_delaying(id);
            if let Some(exchange) = self.exchanges.remove(id) {
                self.vhosts[exchange.vhost].exchanges.swap_remove(&exchange.name);
            }
        }
    }
}
