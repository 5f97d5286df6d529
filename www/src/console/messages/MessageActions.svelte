<!-- Sends messages back, moves them or deletes them. The broker does it, so closing the page cannot lose one. -->
<script lang="ts">
  import Forward from '@lucide/svelte/icons/forward';
  import Trash from '@lucide/svelte/icons/trash-2';
  import Undo from '@lucide/svelte/icons/undo-2';
  import type { Reason } from 'leveret';
  import { untrack } from 'svelte';
  import { describeReason, TranslatedError } from '../../text/errors.ts';
  import { t } from '../../text/language.ts';
  import { code } from '../../text/phrases.ts';
  import { exchangeIn } from '../broker/http.ts';
  import { type Choice, messagesPath } from '../broker/messages.ts';
  import { rightsTo } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import NameField from '../parts/NameField.svelte';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  interface Props {
    queue: string;
    queues: { name: string }[];
    choice: Choice;
    labels: Record<'back' | 'move' | 'delete', string>;
    ondone?: () => void;
  }

  /** A million messages take a while, and the answer comes at the end. */
  const PATIENCE = 600_000;

  const { queue, queues, choice, labels, ondone }: Props = $props();
  const { vhost } = getPlace();
  const rights = rightsTo(vhost, () => exchangeIn(''));
  const mayMove = $derived(rights.value?.write ?? false);
  /** The choice as it was when the dialog opened, so that what arrives or is ticked later is no part of it. */
  let asked = $state.raw(untrack(() => choice));
  let target = $state('');
  const common = $derived({ disabled: choice.count === 0, onopen: () => (asked = choice) });
  const words = $derived(w().messages);

  async function send<Answer>(verb: 'move' | 'delete', to?: string): Promise<Answer> {
    const path = [...messagesPath(vhost, queue), verb];
    return (await session.change('POST', path, { body: { ...asked.request, to }, patience: PATIENCE })).json();
  }

  async function move(to?: string) {
    const { count } = asked;
    const { moved, reason, detail } = await send<{ moved: number; reason?: string; detail?: Reason }>('move', to);
    if (reason !== undefined)
      throw new TranslatedError(() => `${w().messages.partly(moved)} ${describeReason(detail)}`, reason);
    ondone?.();
    return () => w().messages.moved(moved, count - moved);
  }

  async function remove() {
    const { count } = asked;
    const { deleted } = await send<{ deleted: number }>('delete');
    ondone?.();
    return () => w().messages.deleted(deleted, count - deleted);
  }
</script>

<!-- It stays while its dialog tells of those that were left behind. -->
{#if choice.origins.length + asked.origins.length > 0}
  <Action
    icon={Undo}
    label={labels.back}
    verb={words.one.back}
    look="primary"
    question={words.confirmBack(asked.count, code(queue), code(vhost), asked.origins.slice(0, 5).map(code))}
    isAllowed={mayMove}
    run={() => move()}
    {...common}
  />
{/if}
<Action
  icon={Forward}
  label={labels.move}
  verb={words.one.move}
  question={words.confirmMove(asked.count, code(queue), code(vhost))}
  isAllowed={mayMove}
  run={() => move(target)}
  {...common}
>
  <NameField label={words.target} among={queues} bind:value={target} />
</Action>
<Action
  icon={Trash}
  label={labels.delete}
  verb={t().delete}
  question={words.confirmDelete(asked.count, code(queue), code(vhost))}
  isDangerous
  run={remove}
  {...common}
/>
