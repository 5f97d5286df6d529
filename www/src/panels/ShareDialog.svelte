<script lang="ts">
  import { toFragment } from '../design/link.ts';
  import CopyButton from '../forms/CopyButton.svelte';
  import Dialog from '../forms/Dialog.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const { onclose }: { onclose: () => void } = $props();
  const { design, vhost, name } = getWorkspace().work;
  // A link opens on its first vhost.
  const fragment = toFragment({ design: { ...design, vhosts: [...new Set([vhost, ...design.vhosts])] }, name });
</script>

<Dialog title={t().share} width={520} {onclose}>
  <p class="hint">{t().shareHint}</p>
  {#await fragment then packed}
    {const link = $derived(`${location.origin}${location.pathname}#design=${packed}`)}
    <div class="row">
      <input class="grow" readonly aria-label={t().link} value={link} onfocus={(event) => event.currentTarget.select()}>
      <CopyButton text={link} />
    </div>
  {/await}
</Dialog>
