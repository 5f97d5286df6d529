<script lang="ts">
  import { KINDS } from '../design/kinds.ts';
  import Icon from '../graph/Icon.svelte';
  import { STROKES } from '../graph/strokes.ts';
  import { t } from '../text/language.ts';
</script>

<div class="stack">
  <h2>{t().legend}</h2>
  <ul>
    {#each KINDS as kind (kind)}
      <li class="row">
        <span class="sign"><Icon {kind} /></span>{t().kinds[kind]} <span class="hint">{t().roles[kind]}</span>
      </li>
    {/each}
    {#each ['binding', 'dead-letter', 'alternate'] as const as kind (kind)}
      <li class="row">
        <svg class="sign" height="2" aria-hidden="true">
          <path
            d="M0 1h20"
            stroke="var(--{STROKES[kind].colour})"
            stroke-width="2"
            stroke-dasharray={STROKES[kind].dashes}
          />
        </svg>
        {t().links[kind]} <span class="hint">{t().linkRoles[kind]}</span>
      </li>
    {/each}
  </ul>
</div>

<style>
  ul {
    display: grid;
    gap: 5px;
    font-size: 13px;
  }

  .sign {
    display: grid;
    place-items: center;
    width: 20px;
    margin-right: 2px;
  }
</style>
