<script lang="ts">
  import { messageOf } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const { text }: { text: string } = $props();
  let copied = $state<string>();
  let error = $state<string>();

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      copied = text;
    } catch (thrown) {
      error = messageOf(thrown);
    }
  }
</script>

<button type="button" class="button primary" aria-live="polite" onclick={copy}>
  {copied === text ? t().copied : t().copy}
</button>
{#if error}
  <p class="error" role="alert">{error}</p>
{/if}
