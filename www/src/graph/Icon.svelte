<script lang="ts">
  import Cog from '@lucide/svelte/icons/cog';
  import Layers from '@lucide/svelte/icons/layers';
  import Send from '@lucide/svelte/icons/send';
  import Shuffle from '@lucide/svelte/icons/shuffle';
  import type { Kind } from '../design/kinds.ts';

  const { kind, size = 15 }: { kind: Kind; size?: number } = $props();
  const Icon = $derived({ producer: Send, exchange: Shuffle, queue: Layers, consumer: Cog }[kind]);
</script>

<Icon {size} color="var(--{kind})" aria-hidden="true" />
