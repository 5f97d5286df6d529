// Which vhosts a request may look into.
import { notAuthorised, notFound } from './errors.ts';
import { findVhost } from './lookup.ts';
import type { Call } from './route.ts';

/** The vhost that the path names, if it exists and the user may look into it. */
export function enter(call: Call<{ vhost: string }>): string {
  const { vhost } = call.params;
  if (call.user.hasPermissionsIn(vhost)) return vhost;
  if (!findVhost(call, vhost)) throw notFound();
  if (!call.user.sees(vhost)) throw notAuthorised('User not authorised to access virtual host');
  return vhost;
}

/** The items in the vhost that the path names or, if it names none, in all that the user sees. */
export function inScope<T extends { vhost: string }>(call: Call<{ vhost?: string }>, items: T[]): T[] {
  const { vhost } = call.params;
  if (vhost === undefined) return items.filter((item) => call.user.sees(item.vhost));
  enter({ ...call, params: { vhost } });
  return items.filter((item) => item.vhost === vhost);
}
