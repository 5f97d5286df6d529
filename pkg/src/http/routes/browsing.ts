// Reading, moving and deleting a queue's ready messages, wherever they stand. RabbitMQ has no such paths.
import * as check from '../../check.ts';
import type { BrokerError } from '../../errors.ts';
import { asHttpError, badRequest, found, isRefusal } from '../errors.ts';
import { type Action, QueueBrowser } from '../live/browser.ts';
import { preview } from '../message.ts';
import { type Call, JSON_TYPE, ok, route, streamed } from '../route.ts';
import type { Work } from '../slices.ts';

type OfQueue = Call<{ vhost: string; name: string }>;

const PATH = '/api/live/:vhost/queues/:name/messages';
const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 500;
const MAX_IDS = 10_000;
/** The most of a body that a list shows, in bytes. */
const PREVIEW_BYTES = 256;
/** The refusals that leave one message behind, and say nothing of the next. */
const OF_ONE_MESSAGE = ['NeverDied', 'NotFound', 'QueueFull'];

function* list(call: OfQueue): Work {
  const skip = check.long(Number(call.query.get('skip') ?? 0), 'skip');
  const limit = check.integer(0, MAX_LIMIT)(Number(call.query.get('limit') ?? DEFAULT_LIMIT), 'limit');
  const browser = new QueueBrowser(call);
  const { end, total, ids } = browser.page(skip, limit);
  yield `{"edition":"${browser.edition}","end":${end},"total":${total},"messages":[`;
  let separator = '';
  for (const id of ids) {
    const message = browser.read(id);
    if (!message) continue;
    yield separator + JSON.stringify({ id, ...preview(message, PREVIEW_BYTES) });
    separator = ',';
  }
  yield ']}';
}

/** Acts on the messages that the body chooses: those with the `ids`, or all whose id is below `end`. */
function* actOn({ body }: OfQueue, browser: QueueBrowser, act: Action): Work {
  if ('ids' in body.all === 'end' in body.all) throw badRequest('give ids or end, and not both');
  if ('end' in body.all) return yield* browser.each(body.count('end'), act);
  if (Object(body.all.ids).length > MAX_IDS) throw badRequest(`give at most ${MAX_IDS} ids`);
  for (const id of check.listOf(check.count)(body.all.ids, 'ids')) yield void act(id);
}

async function move(call: OfQueue) {
  const browser = new QueueBrowser(call, call.body.text('edition'));
  const to = call.body.all.to === undefined ? undefined : check.name(call.body.all.to, 'to');
  let moved = 0;
  let refusal: BrokerError | undefined;
  const moveOne = (id: number): boolean => {
    try {
      const isMoved = browser.move(id, to);
      moved += Number(isMoved);
      return isMoved;
    } catch (error) {
      // When they all go to one queue, the rest would be refused too, or would overtake this one.
      if (to !== undefined || !isRefusal(error) || !OF_ONE_MESSAGE.includes(error.reason?.kind ?? '')) throw error;
      refusal ??= error;
      return false;
    }
  };
  try {
    await call.finish(actOn(call, browser, moveOne));
  } catch (error) {
    if (moved === 0 || !isRefusal(error)) throw error;
    refusal = error;
  }
  return { moved, reason: refusal && asHttpError(refusal).message, detail: refusal?.reason };
}

export const BROWSING = [
  route('GET', PATH, 'management', (call) => streamed(JSON_TYPE, list(call))),

  route('GET', `${PATH}/:id`, 'management', (call) => {
    const browser = new QueueBrowser(call, call.query.get('edition') ?? undefined);
    const { body } = found(browser.read(check.count(Number(call.params.id), 'id')));
    // Whatever its content type says, a browser must not take it for a page.
    const headers = { 'content-type': 'application/octet-stream', 'cache-control': 'no-store' };
    return (response) => response.writeHead(200, headers).end(body);
  }),

  route('POST', `${PATH}/move`, 'management', async (call) => ok(await move(call))),

  route('POST', `${PATH}/delete`, 'management', async (call) => {
    const browser = new QueueBrowser(call, call.body.text('edition'));
    let deleted = 0;
    await call.finish(actOn(call, browser, (id) => browser.drop(id) && ++deleted > 0));
    return ok({ deleted });
  }),
];
