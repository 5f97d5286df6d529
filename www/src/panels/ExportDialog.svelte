<script lang="ts">
  import { generateCode } from '../design/code.ts';
  import { leftOutOf, writeDefinitions } from '../design/export.ts';
  import CopyButton from '../forms/CopyButton.svelte';
  import Dialog from '../forms/Dialog.svelte';
  import { download } from '../forms/download.ts';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const FILES = { definitions: 'definitions.json', leveret: 'leveret.mjs', amqplib: 'amqplib.mjs' };
  type Format = keyof typeof FILES;
  const FORMATS = Object.keys(FILES) as Format[];

  const { onclose }: { onclose: () => void } = $props();
  const workspace = getWorkspace();
  let format = $state<Format>('definitions');
  const text = $derived(
    format === 'definitions'
      ? writeDefinitions(workspace.work.design)
      : generateCode(workspace.work.design, workspace.work.vhost, format),
  );
  const leftOut = $derived(format === 'definitions' ? leftOutOf(workspace.work.design) : []);
  const { vhost, design } = $derived(workspace.work);
  const hasInert = $derived(
    [...design.exchanges, ...design.queues].some((part) => part.isInert && part.vhost === vhost),
  );
</script>

<Dialog title={t().export} width={820} {onclose}>
  <div class="row formats">
    {#each FORMATS as each (each)}
      <button type="button" class="button toggle" aria-pressed={each === format} onclick={() => (format = each)}>
        {t().formats[each]}
      </button>
    {/each}
  </div>
  <textarea readonly wrap="off" aria-label={FILES[format]} value={text}></textarea>
  {#if leftOut.length > 0}
    <section aria-labelledby="left-out">
      <h3 id="left-out">{t().leftOut.title}</h3>
      <ul class="hint whole">
        {#each leftOut as part (part.section)}
          <li>{t().leftOut.describe(part)}</li>
        {/each}
      </ul>
    </section>
  {:else if format !== 'definitions'}
    <p class="hint">{t().leftOut.program(vhost)} {hasInert ? t().leftOut.inert : ''}</p>
  {/if}
  <div class="row">
    <CopyButton {text} />
    <button type="button" class="button" onclick={() => download(FILES[format], text)}>{t().download}</button>
  </div>
</Dialog>

<style>
  .formats {
    flex-wrap: wrap;
  }

  textarea {
    height: 46vh;
    background: var(--page);
    resize: none;
  }
</style>
