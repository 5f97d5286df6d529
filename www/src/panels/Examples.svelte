<script lang="ts">
  import { EXAMPLES, type Example, isExample } from '../design/examples.ts';
  import Menu from '../forms/Menu.svelte';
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

<nav class="grow" aria-label={t().examples}>
  <div class="tabs">
    {#each choices as { name, title } (name)}
      <button type="button" aria-current={name === current} onclick={() => open(name)}>{title}</button>
    {/each}
  </div>
  <div class="menu">
    <Menu
      aria-label={t().examples}
      value={current ?? ''}
      options={[['', t().examples], ...choices.map(({ name, title }) => [name, title] as const)]}
      isAction
      onchoose={(name) => name && open(name)}
    />
  </div>
</nav>

<style>
  .tabs {
    display: flex;
    flex-wrap: wrap;
    margin: 0 -10px -1px;
  }

  button {
    min-height: var(--target);
    padding: 5px 10px 8px;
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

  .menu {
    display: none;
    font-weight: 600;
  }

  @media (width < 1000px) {
    .tabs {
      display: none;
    }

    .menu {
      display: block;
    }
  }
</style>
