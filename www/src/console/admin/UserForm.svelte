<!-- Adds a user or, given one, changes the password and the tags. -->
<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import Plus from '@lucide/svelte/icons/plus';
  import Field from '../../forms/Field.svelte';
  import { t } from '../../text/language.ts';
  import { code } from '../../text/phrases.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import NameField from '../parts/NameField.svelte';
  import { checkIsFree } from '../parts/taken.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  export interface User {
    name: string;
    tags: string[];
    password_hash: string;
    hashing_algorithm: string;
  }

  const TAGS = ['management', 'policymaker', 'monitoring', 'administrator'] as const;

  const { user, others }: { user?: User; others?: User[] } = $props();
  const place = getPlace();
  const blank = () => ({ name: user?.name ?? '', password: '', tags: user?.tags ?? [] });
  let draft = $state(blank());

  async function run() {
    const { name, password, tags } = draft;
    checkIsFree(name, others);
    // With neither a password nor its hash, the broker would take the password away.
    const secret = password
      ? { password }
      : { password_hash: user?.password_hash, hashing_algorithm: user?.hashing_algorithm };
    await session.change('PUT', ['users', name], { body: { tags, ...secret } });
    draft.password = '';
    // A new user can do nothing without permissions, which are on that page.
    if (!user) location.hash = place.href('users', name);
    return () => w().saved(code(name));
  }
</script>

<Action
  icon={user ? Pencil : Plus}
  label={user ? w().users.edit : w().users.add}
  verb={w().save}
  look={user ? undefined : 'primary'}
  onopen={() => (draft = blank())}
  {run}
>
  {#if !user}
    <NameField label={t().fields.name} bind:value={draft.name} />
  {/if}
  <NameField
    label={w().password}
    type="password"
    placeholder={user && w().users.unchanged}
    isOptional={Boolean(user)}
    bind:value={draft.password}
  />
  <div>
    {#each TAGS as tag (tag)}
      <Field
        label="{tag}: {w().users.roles[tag]}"
        value={draft.tags.includes(tag)}
        onchange={(_, isOn) => (draft.tags = [...draft.tags.filter((each) => each !== tag), ...(isOn ? [tag] : [])])}
      />
    {/each}
  </div>
</Action>
