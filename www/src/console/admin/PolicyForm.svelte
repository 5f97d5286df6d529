<!-- Adds a policy or, given one, changes it. -->
<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import Plus from '@lucide/svelte/icons/plus';
  import type { JsonObject } from 'leveret';
  import Field from '../../forms/Field.svelte';
  import { integer, plain, slotsOf, table, text } from '../../forms/fields.ts';
  import { t } from '../../text/language.ts';
  import { code } from '../../text/phrases.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import NameField from '../parts/NameField.svelte';
  import { checkIsFree } from '../parts/taken.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  export interface Policy {
    name: string;
    pattern: string;
    'apply-to': string;
    definition: JsonObject;
    priority: number;
  }

  interface Props {
    kind: 'policies' | 'operator-policies';
    isAllowed: boolean;
    policy?: Policy;
    others?: Policy[];
  }

  const TARGETS = ['queues', 'classic_queues', 'quorum_queues', 'streams'];
  const MAX_PRIORITY = 2 ** 31 - 1;

  const { kind, isAllowed, policy, others }: Props = $props();
  const { vhost } = getPlace();
  const blank = (): Policy => ({ name: '', pattern: '', 'apply-to': 'queues', definition: {}, priority: 0, ...policy });
  let draft = $state(blank());
  const { own } = slotsOf(
    () => draft,
    (change) => change(draft),
  );

  async function run() {
    const { name } = draft;
    checkIsFree(name, others);
    await session.change('PUT', [kind, vhost, name], { body: draft });
    return () => w().saved(code(name));
  }
</script>

<Action
  icon={policy ? Pencil : Plus}
  label={policy ? w().edit(policy.name) : w().policy.add[kind]}
  verb={w().save}
  look={policy && 'icon'}
  question={w().inVhost(code(vhost))}
  onopen={() => (draft = blank())}
  {isAllowed}
  {run}
>
  {#if !policy}
    <NameField label={t().fields.name} bind:value={draft.name} />
  {/if}
  <Field label={w().policy.pattern} placeholder="^orders\." hint={w().policy.patternHint} {...text(own('pattern'))} />
  <div class="pairs">
    <Field
      label={w().policy.target}
      options={plain(...TARGETS, ...(kind === 'policies' ? ['exchanges', 'all'] : []))}
      {...text(own('apply-to'))}
    />
    <Field label={t().fields.priority} {...integer(own('priority'), -MAX_PRIORITY, MAX_PRIORITY)} />
  </div>
  <Field
    label={w().policy.definition}
    {...table(own('definition'))}
    rows={5}
    placeholder={'{ "max-length": 10000, "message-ttl": 60000 }'}
  />
</Action>
