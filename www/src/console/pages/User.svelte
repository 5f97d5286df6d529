<script lang="ts">
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import Permissions from '../admin/Permissions.svelte';
  import UserForm, { type User } from '../admin/UserForm.svelte';
  import { Polled } from '../broker/repeat.svelte.ts';
  import Heading from '../parts/Heading.svelte';
  import Missing from '../parts/Missing.svelte';
  import Remove from '../parts/Remove.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  const { name }: PageProps = $props();
  const place = getPlace();
  const polled = new Polled<User>(() => [['users', name]]);
  const user = $derived(polled.value);
</script>

{#if user}
  <Heading name={distinct(name)} tags={user.tags}>
    <UserForm {user} />
    <Remove
      path={['users', name]}
      question={(name === place.account.name ? w().users.confirmDeleteSelf : w().users.confirmDelete)(code(name))}
      leavesFor={place.href('users')}
    />
  </Heading>
  <Permissions user={name} kind="permissions" />
  <Permissions user={name} kind="topic-permissions" />
{:else if polled.error}
  <Missing name={distinct(name)} />
{:else}
  <Heading name={distinct(name)} />
{/if}
