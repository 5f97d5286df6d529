<!-- The foot of a list that has `count` more rows than it shows. -->
<script lang="ts">
  import { t } from '../text/language.ts';

  const { count, onclick }: { count: number; onclick: () => void } = $props();
</script>

{#if count > 0}
  <button type="button" class="item hint" {onclick}>{t().showMore(count)}</button>
{/if}
