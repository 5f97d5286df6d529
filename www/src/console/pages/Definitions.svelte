<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import Upload from '@lucide/svelte/icons/upload';
  import { readJson } from '../../design/file.ts';
  import { download } from '../../forms/download.ts';
  import Field from '../../forms/Field.svelte';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import Heading from '../parts/Heading.svelte';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  /** A large file takes the broker a while. */
  const PATIENCE = 120_000;

  const { vhost } = getPlace();
  const words = $derived(w().definitions);
  let scope = $state('broker');
  let files = $state<FileList>();
  const path = $derived(scope === 'broker' ? ['definitions'] : ['definitions', vhost]);

  async function save() {
    const response = await session.request(path, { patience: PATIENCE });
    download('definitions.json', await response.blob());
    return () => w().definitions.exported;
  }

  async function load() {
    const file = files?.[0] as File;
    await session.change('POST', path, { body: await readJson(file), patience: PATIENCE });
    return () => w().definitions.imported(code(file.name));
  }
</script>

{#snippet scopes()}
  <Field
    label={words.scope}
    value={scope}
    options={[
      ['broker', words.broker],
      ['vhost', words.vhost(distinct(vhost))],
    ]}
    onchange={(chosen) => (scope = chosen)}
  />
{/snippet}

<Heading />
<div class="halves">
  <section class="panel padded stack" aria-label={t().export}>
    <h2>{t().export}</h2>
    <p>{words.exportHint}</p>
    <div><Action icon={Download} label={t().export} verb={t().download} run={save}>{@render scopes()}</Action></div>
  </section>
  <section class="panel padded stack" aria-label={words.import}>
    <h2>{words.import}</h2>
    <p>{words.importHint}</p>
    <div>
      <Action icon={Upload} label={words.import} onopen={() => (files = undefined)} run={load}>
        <input type="file" accept=".json,application/json" aria-label={words.file} required bind:files>
        {@render scopes()}
      </Action>
    </div>
  </section>
</div>

<style>
  .halves {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
    gap: 16px;
  }

  h2 {
    font-size: 14px;
  }
</style>
