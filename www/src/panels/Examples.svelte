<script lang="ts">
  import { EXAMPLES, type Example, isExample } from '../design/examples.ts';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const workspace = getWorkspace();
  const current = $derived(workspace.simulation ? workspace.work.example : undefined);
  const choices = $derived([
    ...(Object.keys(EXAMPLES) as Example[]).map((name) => ({ name, title: t().guides[name].title })),
    { name: 'blank', title: t().blank },
  ]);

  const open = (name: string) => (isExample(name) ? workspace.openExample(name) : workspace.openBlank());
</script>

<nav aria-label={t().examples}>
  <div class="tabs">
    {#each choices as { name, title } (name)}
      <button type="button" aria-current={name === current} onclick={() => open(name)}>{title}</button>
    {/each}
  </div>
  <select aria-label={t().examples} value={current ?? ''} onchange={(event) => open(event.currentTarget.value)}>
    <option value="" disabled>{t().examples}</option>
    {#each choices as { name, title } (name)}
      <option value={name}>{title}</option>
    {/each}
  </select>
</nav>

<style>
  .tabs {
    display: flex;
    margin: 0 -10px -1px;
  }

  button {
    padding: 5px 11px 8px;
    border-bottom: 2px solid transparent;
    color: var(--muted);
    font-size: 13.5px;
    font-weight: 500;
    white-space: nowrap;
    outline-offset: -2px;

    &:hover {
      color: var(--text);
    }

    &[aria-current="true"] {
      border-color: var(--accent);
      color: var(--accent);
    }
  }

  select {
    display: none;
    width: 100%;
    margin-bottom: 10px;
    font-weight: 600;
  }

  @media (width < 1000px) {
    .tabs {
      display: none;
    }

    select {
      display: block;
    }
  }
</style>
