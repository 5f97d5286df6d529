<!-- One user's permissions in each vhost, or topic permissions on each exchange. -->
<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import Plus from '@lucide/svelte/icons/plus';
  import Field from '../../forms/Field.svelte';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { exchangeIn } from '../broker/http.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import type { Column } from '../parts/columns.ts';
  import NameField from '../parts/NameField.svelte';
  import Remove from '../parts/Remove.svelte';
  import Table from '../parts/Table.svelte';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  /** A topic permission has an exchange in place of `configure`. */
  export type Grant = Record<'user' | 'vhost' | 'exchange' | 'configure' | 'write' | 'read', string>;

  const { user, kind }: { user: string; kind: 'permissions' | 'topic-permissions' } = $props();
  const place = getPlace();
  const polled = new Polled<Grant[]>(() => [['users', user, kind]]);
  const isTopic = $derived(kind === 'topic-permissions');
  const fields = $derived([isTopic ? 'exchange' : 'configure', 'write', 'read'] as const);
  const words = $derived(w().permissions);
  const blank = (): Grant => ({
    user,
    vhost: place.vhost,
    exchange: 'amq.topic',
    configure: '.*',
    write: '.*',
    read: '.*',
  });
  let draft = $state(blank());

  const columns: Column<Grant>[] = $derived([
    { key: 'vhost', label: t().vhost, value: (row) => distinct(row.vhost) },
    ...fields.map((key) => ({ key, label: words.fields[key], value: (row: Grant) => distinct(row[key]) })),
  ]);
  const pathOf = ({ vhost, exchange }: Grant) => [kind, vhost, user, ...(isTopic ? [exchangeIn(exchange)] : [])];

  async function run() {
    const body = Object.fromEntries(fields.map((key) => [key, draft[key]]));
    await session.change('PUT', [kind, draft.vhost, user], { body });
    return () => w().saved(code(user));
  }
</script>

{#snippet patterns(isNew: boolean)}
  {#each fields.filter((key) => isNew || key !== 'exchange') as key (key)}
    <NameField label={words.fields[key]} isOptional bind:value={draft[key]} />
  {/each}
  <p class="hint">{words.hints[kind]}</p>
{/snippet}

<Table
  title={words.titles[kind]}
  rows={polled.value}
  error={polled.error}
  empty={words.none[kind]}
  keyOf={(row) => JSON.stringify(pathOf(row))}
  actionCount={2}
  {columns}
>
  {#snippet tools()}
    <Action icon={Plus} label={words.set[kind]} verb={w().save} onopen={() => (draft = blank())} {run}>
      <Field
        label={t().vhost}
        value={draft.vhost}
        options={place.account.vhosts.map(({ name }) => [name, distinct(name)])}
        onchange={(vhost) => (draft.vhost = vhost)}
      />
      {@render patterns(true)}
    </Action>
  {/snippet}
  {#snippet actions(grant)}
    <Action
      icon={Pencil}
      label={w().edit(grant.vhost)}
      verb={w().save}
      look="icon"
      onopen={() => (draft = { ...grant })}
      {run}
    >
      {@render patterns(false)}
    </Action>
    <Remove
      label={t().designs.delete(grant.vhost)}
      path={pathOf(grant)}
      question={words.confirmDelete[kind](code(user), code(grant.vhost))}
    />
  {/snippet}
</Table>
