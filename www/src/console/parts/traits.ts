// The few words beside the name of a queue, an exchange or a channel.
import type { ChannelInfo, ExchangeInfo, QueueInfo } from 'leveret';
import { queueTraits } from '../../graph/summary.ts';
import { queueNode } from '../../sources/nodes.ts';
import { t } from '../../text/language.ts';
import { w } from '../text/words.ts';

export function traitsOf(info: QueueInfo | ExchangeInfo): string[] {
  const { fields } = t();
  const own =
    'ready' in info
      ? [...queueTraits(queueNode(info)), info.deadLetterExchange !== null && 'DLX', info.exclusive && fields.exclusive]
      : [info.internal && fields.internal, info.alternateExchange !== null && t().links.alternate];
  const common = [!info.durable && w().transient, info.autoDelete && fields.autoDelete];
  return [...own, ...common, info.policy !== null && t().origins.policy(info.policy)].filter(
    (trait) => trait !== false,
  );
}

export const modesOf = ({ confirm, transactional }: ChannelInfo): string[] =>
  [confirm && w().confirms, transactional && w().transactional].filter((mode) => mode !== false);
