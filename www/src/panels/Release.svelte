<script lang="ts">
  import { underRelease } from '../design/import.ts';
  import { RELEASES, type Release } from '../design/schema.ts';
  import Menu from '../forms/Menu.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const workspace = getWorkspace();

  function choose(release: string) {
    const change = () =>
      workspace.edit(({ design }) => Object.assign(design, underRelease(design, release as Release)));
    workspace.attempt(change, () => t().errors.release(release));
  }
</script>

<Menu
  aria-label={t().release}
  title={t().release}
  value={workspace.work.design.rabbitmq}
  options={RELEASES.map((release) => [release, `RabbitMQ ${release}`])}
  onchoose={choose}
/>
