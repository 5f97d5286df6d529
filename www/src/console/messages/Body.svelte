<!-- A whole body, as formatted JSON, as text or in hex. -->
<script lang="ts">
  import { parseJson, toJson } from '../../design/json.ts';
  import CopyButton from '../../forms/CopyButton.svelte';
  import { download } from '../../forms/download.ts';
  import { t } from '../../text/language.ts';
  import { hexDump, size } from '../text/format.ts';
  import { w } from '../text/words.ts';

  /** How many characters or bytes are drawn at first. Laying out megabytes at once would freeze the page. */
  const FIRST = 100_000;
  const EXTENSIONS = { json: 'json', text: 'txt', hex: 'bin' };

  const { bytes, name }: { bytes: Uint8Array<ArrayBuffer>; name: string } = $props();

  function attempt(read: () => string): string | undefined {
    try {
      return read();
    } catch {
      // Then the body is not of that kind, and it is not offered.
      return undefined;
    }
  }

  const text = $derived(attempt(() => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)));
  const json = $derived(text && /^\s*[[{]/.test(text) ? attempt(() => toJson(parseJson(text), 2)) : undefined);
  const texts = $derived({ json, text, hex: undefined });
  const formats = $derived(
    (['json', 'text', 'hex'] as const).filter((each) => each === 'hex' || texts[each] !== undefined),
  );
  const natural = $derived(formats[0] ?? 'hex');
  let format = $derived(natural);
  let limit = $state(FIRST);
  const whole = $derived(texts[format]);
</script>

<div class="row wrap">
  {#each formats as each (each)}
    <button type="button" class="button toggle" aria-pressed={each === format} onclick={() => (format = each)}>
      {w().formats[each]}
    </button>
  {/each}
  <span class="grow hint">{size(bytes.length)}</span>
  <CopyButton text={whole ?? hexDump(bytes)} isPlain />
  <button type="button" class="button" onclick={() => download(`${name}.${EXTENSIONS[natural]}`, bytes)}>
    {t().download}
  </button>
</div>
<textarea
  readonly
  aria-label={t().fields.body}
  wrap={format === 'hex' ? 'off' : 'soft'}
  value={whole?.slice(0, limit) ?? hexDump(bytes.subarray(0, limit))}
></textarea>
{#if (whole ?? bytes).length > limit}
  <div class="row">
    <p class="grow hint">{t().truncated}</p>
    <button type="button" class="button" onclick={() => (limit = Number.POSITIVE_INFINITY)}>{t().scope.all}</button>
  </div>
{/if}

<style>
  .hint {
    white-space: nowrap;
  }

  textarea {
    field-sizing: content;
    width: 100%;
    min-height: 80px;
    max-height: 44vh;
    padding: 8px 10px;
    border-color: var(--line);
    background: var(--page);
    resize: none;
  }
</style>
