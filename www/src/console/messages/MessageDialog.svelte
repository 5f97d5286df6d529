<script lang="ts">
  import { untrack } from 'svelte';
  import { isTable } from '../../design/json.ts';
  import Dialog from '../../forms/Dialog.svelte';
  import Failure from '../../forms/Failure.svelte';
  import { factsOf } from '../../panels/describe.ts';
  import Facts from '../../panels/Facts.svelte';
  import { TranslatedError } from '../../text/errors.ts';
  import { readable } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { Refused } from '../broker/http.ts';
  import { choiceOf, deathsOf, type Listed, messagesPath } from '../broker/messages.ts';
  import { session } from '../broker/session.svelte.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';
  import Body from './Body.svelte';
  import Death from './Death.svelte';
  import MessageActions from './MessageActions.svelte';

  interface Props {
    message: Listed;
    edition: string;
    queue: string;
    queues: { name: string }[];
    canRemove: boolean;
    onclose: () => void;
  }

  const props: Props = $props();
  const { message, edition, queue, canRemove, onclose } = untrack(() => ({ ...props }));
  const { vhost } = getPlace();
  const { headers } = message.properties;
  const deaths = deathsOf(message);

  async function readBody(): Promise<Uint8Array<ArrayBuffer>> {
    if (!message.truncated && !message.encoding) return new TextEncoder().encode(message.body);
    try {
      const response = await session.request([...messagesPath(vhost, queue), `${message.id}`], { query: { edition } });
      return new Uint8Array(await response.arrayBuffer());
    } catch (error) {
      throw error instanceof Refused && error.status === 404 ? new TranslatedError(() => w().messages.left) : error;
    }
  }

  const body = readBody();
</script>

<Dialog title={t().message} width={820} {onclose}>
  {#if deaths.length > 0}
    <section class="callout" data-level="error" aria-label={w().messages.why}>
      {#each deaths as death}
        <Death {death} />
      {/each}
    </section>
  {/if}
  {#await body}
    <p class="nothing">{w().loading}</p>
  {:then bytes}
    <Body {bytes} name="{queue}-{message.id}" />
  {:catch error}
    <Failure role="alert" {error} />
  {/await}
  <Facts facts={[...factsOf(message), [t().redelivered, message.redelivered || undefined]]} />
  {#if isTable(headers) && Object.keys(headers).length > 0}
    <details open={deaths.length === 0}>
      <summary>{t().fields.headers}</summary>
      <pre>{readable(headers)}</pre>
    </details>
  {/if}
  {#if canRemove}
    <div class="row wrap">
      <MessageActions
        {queue}
        queues={props.queues}
        choice={choiceOf(edition, [message])}
        labels={w().messages.one}
        ondone={onclose}
      />
    </div>
  {/if}
</Dialog>
