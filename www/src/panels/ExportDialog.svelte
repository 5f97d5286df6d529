<script lang="ts">
  import { generateCode } from '../design/code.ts';
  import { writeDefinitions } from '../design/definitions.ts';
  import CopyButton from '../forms/CopyButton.svelte';
  import Dialog from '../forms/Dialog.svelte';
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
      ? JSON.stringify(writeDefinitions(workspace.work.design), null, 2)
      : generateCode(workspace.work.design, workspace.work.vhost, format),
  );

  function download() {
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement('a'), { href, download: FILES[format] }).click();
    URL.revokeObjectURL(href);
  }
</script>

<Dialog title={t().export} width={820} {onclose}>
  <div class="row formats">
    {#each FORMATS as each (each)}
      <button type="button" class="button" aria-pressed={each === format} onclick={() => (format = each)}>
        {t().formats[each]}
      </button>
    {/each}
  </div>
  <textarea readonly wrap="off" aria-label={FILES[format]} value={text}></textarea>
  <div class="row">
    <CopyButton {text} />
    <button type="button" class="button" onclick={download}>{t().download}</button>
  </div>
</Dialog>

<style>
  .formats {
    flex-wrap: wrap;
  }

  [aria-pressed="true"] {
    border-color: var(--accent);
    color: var(--accent);
  }

  textarea {
    height: 52vh;
    background: var(--page);
    resize: none;
  }
</style>
