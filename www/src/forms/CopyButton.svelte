<script lang="ts">
  import { t } from '../text/language.ts';

  const { text, isPlain }: { text: string; isPlain?: boolean } = $props();
  let copied = $state<string>();
  let hasFailed = $state(false);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      copied = text;
    } catch {
      hasFailed = true;
    }
  }
</script>

<button type="button" class={['button', { primary: !isPlain }]} aria-live="polite" onclick={copy}>
  {copied !== undefined && copied === text ? t().copied : t().copy}
</button>
{#if hasFailed}
  <p class="error" role="alert">{t().errors.clipboard}</p>
{/if}
