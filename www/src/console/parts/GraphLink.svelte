<script lang="ts">
  import Workflow from '@lucide/svelte/icons/workflow';
  import type { Kind } from '../../design/kinds.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  const { kind, name, isWorded }: { kind: Kind; name: string | number; isWorded?: boolean } = $props();
  const place = getPlace();
</script>

<a
  class={['button', { quiet: !isWorded }]}
  href={place.graphHref(kind, name)}
  aria-label={w().inGraph}
  title={w().inGraph}
>
  <Workflow size={15} aria-hidden="true" />{isWorded ? w().inGraph : ''}
</a>
