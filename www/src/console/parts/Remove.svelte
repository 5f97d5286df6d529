<!-- Deletes one thing, once the user has read what that is. -->
<script lang="ts">
  import Trash from '@lucide/svelte/icons/trash-2';
  import { t } from '../../text/language.ts';
  import { session } from '../broker/session.svelte.ts';
  import { w } from '../text/words.ts';
  import Action from './Action.svelte';

  interface Props {
    path: string[];
    question: string;
    /** It makes the button an icon, for a row of a table. */
    label?: string;
    verb?: string;
    isAllowed?: boolean;
    /** Where to go once it has gone. */
    leavesFor?: string;
  }

  const { path, question, label, verb, isAllowed, leavesFor }: Props = $props();

  async function run() {
    const next = leavesFor;
    await session.change('DELETE', path);
    if (next) location.hash = next;
    return () => w().deleted;
  }
</script>

<Action
  icon={Trash}
  label={label ?? t().delete}
  verb={verb ?? t().delete}
  look={label === undefined ? undefined : 'icon'}
  isDangerous
  {question}
  {isAllowed}
  {run}
/>
