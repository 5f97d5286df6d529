<script lang="ts">
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import type { Grant } from '../admin/Permissions.svelte';
  import UserForm, { type User } from '../admin/UserForm.svelte';
  import { Polled } from '../broker/repeat.svelte.ts';
  import type { Column } from '../parts/columns.ts';
  import Heading from '../parts/Heading.svelte';
  import Table from '../parts/Table.svelte';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  const place = getPlace();
  const users = new Polled<User[]>(() => [['users']]);
  const permissions = new Polled<Grant[]>(() => [['permissions']]);
  const grantsOf = $derived(Map.groupBy(permissions.value ?? [], ({ user }) => user));
  const listOf = (names: string[] = []) => names.map(distinct).join(', ') || '–';
  const columns: Column<User>[] = $derived([
    {
      key: 'name',
      label: t().fields.name,
      value: (row) => distinct(row.name),
      href: (row) => place.href('users', row.name),
    },
    { key: 'tags', label: w().users.tags, value: (row) => listOf(row.tags) },
    {
      key: 'vhosts',
      label: w().pages.vhosts,
      value: (row) => listOf(grantsOf.get(row.name)?.map(({ vhost }) => vhost)),
    },
  ]);
</script>

<Heading><UserForm others={users.value} /></Heading>
<Table {columns} rows={users.value} error={users.error} keyOf={({ name }) => name} />
