//! Starting the next test on a broker whose clients stay.

use super::{Broker, Faults, Totals};

impl Broker {
    /// Drops the messages that no client holds, and forgets the history, the counts, the faults and the findings.
    pub fn reset(&mut self) {
        if let Some(striker) = self.striker() {
            striker.release_slow_consumers();
        }
        // The plan of `explore` is not the test's to end.
        self.faults = Faults { plan: self.faults.plan.take().filter(|plan| plan.is_exploring), ..Faults::default() };

        for consumer in self.connections.consumers().map(|(id, _)| id).collect::<Vec<_>>() {
            self.queues.recall_unseen(consumer, &mut self.connections, &mut self.cx);
        }
        self.connections.drop_withdrawn_deliveries();
        self.queues.reset(&mut self.cx);
        self.topology.reset(&mut self.cx);

        self.connections.forget_counts();
        self.totals = Totals { last_message_id: self.totals.last_message_id, ..Totals::default() };
        self.cx.trace.clear_history();
        self.audit.clear();
    }
}
