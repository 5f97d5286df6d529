<script lang="ts">
  import { toJson } from '../design/json.ts';

  /** Those with no value are left out. */
  const { facts }: { facts: [string, unknown][] } = $props();
</script>

<dl>
  {#each facts.filter(([, value]) => value !== undefined && value !== null) as [name, value]}
    <dt>{name}</dt>
    <dd>{typeof value === 'string' ? value : toJson(value, 1)}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: fit-content(50%) minmax(0, 1fr);
    gap: 3px 12px;
    align-items: baseline;
    font-size: 12px;
    overflow-wrap: anywhere;
  }

  dt {
    color: var(--muted);
  }

  dd {
    font-family: var(--mono);
    white-space: pre-wrap;
  }
</style>
