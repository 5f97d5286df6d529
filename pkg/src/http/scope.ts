// Which vhosts a request may look into.

import { notAuthorised, notFound } from './errors.ts';
import { findDefinition } from './lookup.ts';
import type { Call } from './route.ts';
import type { Selection } from './rows.ts';

/** Throws unless the vhost exists and the user may look into it. */
export function checkVhost(call: Call<object>, vhost: string): string {
  if (!findDefinition(call, 'vhosts', { vhost })) throw notFound();
  if (!call.user.sees(vhost)) throw notAuthorised('User not authorised to access virtual host');
  return vhost;
}

/** The vhost that the path names, once it has been checked. */
export const vhostOf = (call: Call<{ vhost: string }>): string => checkVhost(call, call.params.vhost);

/** The vhost that the path names or, if it names none, all that the user sees. */
export function scopeOf(call: Call<{ vhost?: string }>): Pick<Selection, 'vhost' | 'vhostsOf'> {
  const { vhost } = call.params;
  return vhost === undefined ? { vhostsOf: call.user.nameUnless('administrator') } : { vhost: checkVhost(call, vhost) };
}
