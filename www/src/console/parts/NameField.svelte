<!-- A name that must be given. With `among`, it suggests those that fit what has been typed. -->
<script lang="ts">
  interface Props {
    label: string;
    value: string;
    among?: { name: string }[];
    type?: 'text' | 'password';
    placeholder?: string;
    isOptional?: boolean;
  }

  const MAX_SUGGESTIONS = 50;

  let { label, value = $bindable(), among = [], type = 'text', placeholder, isOptional }: Props = $props();
  const id = $props.id();
  const suggestions = $derived(
    among.filter(({ name }) => name !== '' && name.includes(value)).slice(0, MAX_SUGGESTIONS),
  );
</script>

<div>
  <label class="hint" for={id}>{label}</label>
  <input
    {id}
    {type}
    {placeholder}
    list={among.length > 0 ? `${id}-list` : undefined}
    required={!isOptional}
    autocomplete={type === 'password' ? 'new-password' : 'off'}
    autocapitalize="off"
    spellcheck="false"
    bind:value
  >
  <datalist id="{id}-list">
    {#each suggestions as { name } (name)}
      <option value={name}></option>
    {/each}
  </datalist>
</div>

<style>
  div {
    display: grid;
    gap: 3px;
  }
</style>
