<!-- The bindings to and from one queue or exchange. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import type { JsonObject } from 'leveret';
  import { toJson } from '../../design/json.ts';
  import Field from '../../forms/Field.svelte';
  import { slotsOf, table, text } from '../../forms/fields.ts';
  import { nameOf } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import type { Rows } from '../broker/rows.ts';
  import { session } from '../broker/session.svelte.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';
  import Action from './Action.svelte';
  import type { Column } from './columns.ts';
  import NameField from './NameField.svelte';
  import Remove from './Remove.svelte';
  import Table from './Table.svelte';

  interface Ends {
    source: string;
    destination: string;
    destination_type: 'queue' | 'exchange';
  }

  interface Binding extends Ends {
    routing_key: string;
    arguments: JsonObject;
    properties_key: string;
  }

  type Row = Binding & { key: string };

  interface Props {
    rows: Rows;
    name: string;
    /** Which end of the bindings `name` is. */
    end: 'queue' | 'source' | 'destination';
    isAllowed: boolean;
  }

  /** Finding them takes the broker a look at every binding, and they seldom change. */
  const PERIOD = 5000;

  const { rows, name, end, isAllowed }: Props = $props();
  const place = getPlace();
  const { vhost } = place;
  const polled = new Polled<Binding[]>(
    () => [end === 'queue' ? ['queues', vhost, name, 'bindings'] : ['exchanges', vhost, name, 'bindings', end]],
    PERIOD,
  );
  const blank = () => ({ other: '', toQueue: true, key: '', arguments: {} as JsonObject });
  let draft = $state(blank());
  const { own } = slotsOf(
    () => draft,
    (change) => change(draft),
  );
  const isOtherAQueue = $derived(end === 'source' && draft.toQueue);

  const columns: Column<Row>[] = $derived([
    end === 'source'
      ? {
          key: 'to',
          label: w().to,
          value: ({ destination, destination_type: type }) =>
            distinct(destination) + (type === 'queue' ? '' : ` (${t().kinds.exchange.toLowerCase()})`),
          href: ({ destination, destination_type: type }) => place.href(`${type}s`, destination),
        }
      : {
          key: 'from',
          label: w().from,
          value: ({ source }) => nameOf(source),
          href: ({ source }) => place.href('exchanges', source),
        },
    { key: 'key', label: t().fields.bindingKey, value: (row) => distinct(row.routing_key) },
    {
      key: 'arguments',
      label: t().fields.arguments,
      value: (row) => (Object.keys(row.arguments).length > 0 ? toJson(row.arguments) : '–'),
    },
  ]);

  const pathOf = ({ source, destination, destination_type: type }: Ends) => [
    'bindings',
    vhost,
    'e',
    source,
    type.charAt(0),
    destination,
  ];

  /** JSON writes the integer 1 as it does the double, so two bindings can look the same. Each is listed. */
  function rowsOf(bindings: Binding[]): Row[] {
    const bound = bindings.filter(({ source }) => source !== '');
    const alike = Map.groupBy(bound, (each) => toJson([...pathOf(each), each.properties_key]));
    return [...alike].flatMap(([key, all]) => all.map((each, index) => ({ ...each, key: `${index}${key}` })));
  }

  async function bind() {
    const ends: Ends =
      end === 'source'
        ? { source: name, destination: draft.other, destination_type: draft.toQueue ? 'queue' : 'exchange' }
        : { source: draft.other, destination: name, destination_type: end === 'queue' ? 'queue' : 'exchange' };
    await session.change('POST', pathOf(ends), { body: { routing_key: draft.key, arguments: draft.arguments } });
    return () => w().bindings.added(code(ends.source), code(ends.destination));
  }
</script>

<Table
  title={w().bindings[end]}
  rows={polled.value && rowsOf(polled.value)}
  error={polled.error}
  empty={end === 'queue' ? w().bindings.onlyDefault : w().bindings.none}
  keyOf={({ key }) => key}
  {columns}
>
  {#snippet tools()}
    <Action
      icon={Plus}
      label={t().addBinding}
      verb={w().bindings.bind}
      {isAllowed}
      onopen={() => (draft = blank())}
      run={bind}
    >
      {#if end === 'source'}
        <Field
          label={w().bindings.kind}
          value={draft.toQueue ? 'queue' : 'exchange'}
          options={[
            ['queue', t().kinds.queue],
            ['exchange', t().kinds.exchange],
          ]}
          onchange={(kind) => (draft.toQueue = kind === 'queue')}
        />
      {/if}
      <NameField
        label={end === 'source' ? w().to : w().from}
        among={isOtherAQueue ? rows.queues : rows.exchanges}
        bind:value={draft.other}
      />
      <Field label={t().fields.bindingKey} {...text(own('key'))} />
      <Field label={t().fields.arguments} {...table(own('arguments'))} />
    </Action>
  {/snippet}
  {#snippet actions(row)}
    <Remove
      label={t().removeBinding}
      verb={w().bindings.unbind}
      path={[...pathOf(row), row.properties_key]}
      question={w().bindings.confirm(code(row.source), code(row.destination), code(row.routing_key), code(vhost))}
      {isAllowed}
    />
  {/snippet}
</Table>
