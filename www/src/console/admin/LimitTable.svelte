<!-- The limits of the vhost on show, or of every user whom the viewer may know of. -->
<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import Plus from '@lucide/svelte/icons/plus';
  import Field from '../../forms/Field.svelte';
  import { integer, plain } from '../../forms/fields.ts';
  import { count } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import { type Column, counted } from '../parts/columns.ts';
  import NameField from '../parts/NameField.svelte';
  import Remove from '../parts/Remove.svelte';
  import Table from '../parts/Table.svelte';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  interface Limit {
    /** The name of the vhost or the user. */
    owner: string;
    name: string;
    /** A negative one is no limit. */
    most: number;
  }

  const NAMES = { vhost: ['max-connections', 'max-queues'], user: ['max-connections', 'max-channels'] } as const;

  const { kind }: { kind: 'vhost' | 'user' } = $props();
  const place = getPlace();
  const isAllowed = $derived(place.is('administrator'));
  const words = $derived(w().limits);

  const polled = new Polled<(Record<typeof kind, string> & { value: Record<string, number> })[]>(() => [
    kind === 'vhost' ? ['vhost-limits', place.vhost] : ['user-limits'],
  ]);
  const users = new Polled<{ name: string }[]>(() => (kind === 'user' && isAllowed ? [['users']] : undefined));
  const limits = $derived(
    polled.value?.flatMap((entry) =>
      Object.entries(entry.value).map(([name, most]) => ({ owner: entry[kind], name, most })),
    ),
  );

  const blank = (): Limit => ({ owner: kind === 'vhost' ? place.vhost : '', name: NAMES[kind][0], most: 100 });
  let draft = $state(blank());

  const columns: Column<Limit>[] = $derived([
    { key: 'owner', label: kind === 'vhost' ? t().vhost : w().user, value: (row) => distinct(row.owner) },
    { key: 'name', label: words.name, value: (row) => row.name },
    { ...counted<Limit>('most', words.most, (row) => row.most), text: ({ most }) => (most < 0 ? '∞' : count(most)) },
  ]);

  const pathOf = ({ owner, name }: Limit) => [`${kind}-limits`, owner, name];
  const titleOf = ({ owner, name }: Limit) => `${name} (${owner})`;

  async function run() {
    const limit = { ...draft };
    await session.change('PUT', pathOf(limit), { body: { value: limit.most } });
    return () => w().saved(code(titleOf(limit)));
  }
</script>

{#snippet most()}
  <Field
    label={words.most}
    hint={words.hint}
    {...integer({ value: draft.most, set: (most) => (draft.most = most) }, -1, 2 ** 31 - 1)}
  />
{/snippet}

<Table
  title={words.titles[kind]}
  rows={limits}
  error={polled.error}
  empty={words.none}
  keyOf={(row) => JSON.stringify(pathOf(row))}
  actionCount={2}
  {columns}
>
  {#snippet tools()}
    <Action
      icon={Plus}
      label={words.set[kind]}
      verb={w().save}
      question={kind === 'vhost' ? w().inVhost(code(place.vhost)) : undefined}
      onopen={() => (draft = blank())}
      {isAllowed}
      {run}
    >
      {#if kind === 'user'}
        <NameField label={w().user} among={users.value} bind:value={draft.owner} />
      {/if}
      <Field
        label={words.name}
        value={draft.name}
        options={plain(...NAMES[kind])}
        onchange={(name) => (draft.name = name)}
      />
      {@render most()}
    </Action>
  {/snippet}
  {#snippet actions(limit)}
    <Action
      icon={Pencil}
      label={w().edit(titleOf(limit))}
      verb={w().save}
      look="icon"
      onopen={() => (draft = { ...limit })}
      {isAllowed}
      {run}
    >
      {@render most()}
    </Action>
    <Remove
      label={t().designs.delete(titleOf(limit))}
      path={pathOf(limit)}
      question={words.confirmDelete[kind](code(limit.name), code(limit.owner))}
      {isAllowed}
    />
  {/snippet}
</Table>
