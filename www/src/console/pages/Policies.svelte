<script lang="ts">
  import { toJson } from '../../design/json.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import PolicyForm, { type Policy } from '../admin/PolicyForm.svelte';
  import { Polled } from '../broker/repeat.svelte.ts';
  import { type Column, counted, minor } from '../parts/columns.ts';
  import Heading from '../parts/Heading.svelte';
  import Remove from '../parts/Remove.svelte';
  import Table from '../parts/Table.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  const { rows }: PageProps = $props();
  const place = getPlace();
  const { vhost } = place;
  const kinds = (['policies', 'operator-policies'] as const).map((kind) => ({
    kind,
    polled: new Polled<Policy[]>(() => [[kind, vhost]]),
  }));

  function usesOf({ name }: Policy, isOperator: boolean): number {
    if (isOperator) return rows.queues.filter(({ operatorPolicy }) => operatorPolicy === name).length;
    return [...rows.queues, ...rows.exchanges].filter(({ policy }) => policy === name).length;
  }

  const columnsOf = (isOperator: boolean): Column<Policy>[] => [
    { key: 'name', label: t().fields.name, value: (row) => distinct(row.name) },
    { key: 'pattern', label: w().policy.pattern, value: (row) => distinct(row.pattern) },
    minor({ key: 'target', label: w().policy.target, value: (row) => row['apply-to'], width: '110px' }),
    {
      key: 'definition',
      label: w().policy.definition,
      value: (row) =>
        Object.entries(row.definition)
          .map(([key, value]) => `${key}: ${toJson(value)}`)
          .join(', '),
      width: 'minmax(0, 2fr)',
    },
    minor(counted('priority', t().fields.priority, (row) => row.priority)),
    counted('uses', w().policy.uses, (row) => usesOf(row, isOperator)),
  ];
</script>

<Heading />
{#each kinds as { kind, polled } (kind)}
  {const isOperator = $derived(kind === 'operator-policies')}
  {const isAllowed = $derived(place.is(isOperator ? 'administrator' : 'policymaker'))}
  <Table
    title={w().policy[kind]}
    rows={polled.value}
    error={polled.error}
    columns={columnsOf(isOperator)}
    keyOf={({ name }) => name}
    actionCount={2}
  >
    {#snippet tools()}
      <PolicyForm {kind} {isAllowed} others={polled.value} />
    {/snippet}
    {#snippet actions(policy)}
      <PolicyForm {kind} {isAllowed} {policy} />
      <Remove
        label={t().designs.delete(policy.name)}
        path={[kind, vhost, policy.name]}
        question={w().policy.confirmDelete(usesOf(policy, isOperator), code(policy.name), code(vhost))}
        {isAllowed}
      />
    {/snippet}
  </Table>
{/each}
