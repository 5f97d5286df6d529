<script lang="ts">
  import Unplug from '@lucide/svelte/icons/unplug';
  import { code } from '../../text/phrases.ts';
  import type { ConnectionRow } from '../broker/rows.ts';
  import { session } from '../broker/session.svelte.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';
  import Action from './Action.svelte';

  const { connection, look }: { connection: ConnectionRow; look?: 'icon' } = $props();
  const place = getPlace();

  async function run() {
    const { address, title } = connection;
    await session.change('DELETE', ['connections', address]);
    if (!look) location.hash = place.href('connections');
    return () => w().disconnect.done(code(title));
  }
</script>

<Action
  icon={Unplug}
  label={w().disconnect.label}
  question={w().disconnect.confirm(connection.unacked, code(connection.title), code(place.vhost))}
  isDangerous
  isAllowed={place.is('administrator') || connection.user === place.account.name}
  {look}
  {run}
/>
