<!-- A page's title, with the list that it belongs to and what can be done there. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Name from '../../forms/Name.svelte';
  import { address } from '../address.svelte.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  const { name, tags = [], children }: { name?: string; tags?: string[]; children?: Snippet } = $props();
  const place = getPlace();
  const list = $derived(w().pages[address.page]);
</script>

<div class="heading row wrap">
  <div class="title">
    {#if name !== undefined}
      <p class="hint"><a href={place.href(address.page)}>{list}</a></p>
    {/if}
    <div class="row wrap">
      <h1 tabindex="-1"><Name text={name ?? list} /></h1>
      <p>
        {#each tags as tag}
          <span class="tag">{tag}</span>
        {/each}
      </p>
    </div>
  </div>
  <div class="row wrap">{@render children?.()}</div>
</div>

<style>
  .heading {
    gap: 8px 16px;
    align-items: end;
    justify-content: space-between;
  }

  .title {
    min-width: 0;
  }

  h1 {
    min-width: 0;
    margin-right: 6px;
    font-size: 22px;
    letter-spacing: -0.02em;
    outline: 0;
  }
</style>
