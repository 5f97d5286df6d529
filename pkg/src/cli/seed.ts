// What a server has before its first client comes: the default user, and the definitions.
import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/engine-of.ts';
import { type DefaultUser, GUEST } from './config/access.ts';
import type { Settings } from './config/settings.ts';
import { type DefinitionsFile, importFiles } from './definitions.ts';
import { explained } from './files.ts';

export function seed(broker: Broker, files: readonly DefinitionsFile[], settings: Settings): void {
  const { defaultUser: user, clusterName } = settings;
  const hasUsers = files.some(({ contents }) => contents?.users?.length);
  if (user && !hasUsers && engineOf(broker).call((core) => core.acceptsAnyLogin())) addDefaultUser(broker, user);

  const before = new Set(vhostsOf(broker));
  importFiles(broker, files, settings.remoteShovels);
  if (clusterName) broker.importDefinitions({ global_parameters: [{ name: 'cluster_name', value: clusterName }] });
  const granted = files.flatMap(({ contents }) => contents?.permissions ?? []);
  const addedWithout = (name: string): string[] =>
    vhostsOf(broker).filter(
      (vhost) => !before.has(vhost) && !granted.some((each) => each.user === name && each.vhost === vhost),
    );

  if (hasUsers) {
    const listsGuest = files.some(({ contents }) => contents?.users?.some(({ name }) => name === GUEST));
    // A file with no users opens its vhosts to `guest`, but here another file says who may do what.
    if (listsGuest) for (const vhost of addedWithout(GUEST)) broker.clearPermissions(GUEST, vhost);
    else deleteGuest(broker, 'the definitions list the users');
  }
  if (!user) return;
  if (!canLogIn(broker, user.name, user.password)) {
    const why = hasUsers ? 'the definitions list the users' : 'the store has its users already';
    const message = `the default user '${user.name}' and its password are not set, as ${why}`;
    engineOf(broker).log.write('warning', 'default-user-ignored', message, { user: user.name });
  } else if (!hasUsers) {
    for (const vhost of addedWithout(user.name)) broker.setPermissions(user.name, vhost, user.permissions);
  }
}

const vhostsOf = (broker: Broker): string[] => broker.inspect('vhosts').map(({ name }) => name);

const canLogIn = (broker: Broker, name: string, password: string): boolean =>
  engineOf(broker).call((core) => core.logIn(name, password, true)) !== null;

function deleteGuest(broker: Broker, why: string): void {
  // A `guest` with another password is one that somebody chose to have.
  if (!canLogIn(broker, GUEST, GUEST)) return;
  broker.deleteUser(GUEST);
  engineOf(broker).log.write('info', 'guest-deleted', `deleted user '${GUEST}', as ${why}`, { user: GUEST });
}

/** It takes the place of the `guest` that a new broker has. */
function addDefaultUser(broker: Broker, { name, password, tags, vhost, permissions, origin }: DefaultUser): void {
  // As one import, so that a wrong pattern leaves a store as it was.
  const definitions = { users: [{ name, password, tags }], permissions: [{ user: name, vhost, ...permissions }] };
  explained('add the default user', () => broker.importDefinitions(definitions), origin);
  if (name !== GUEST) {
    deleteGuest(broker, `'${name}' is the default user`);
  } else if (vhost !== '/') {
    broker.clearPermissions(GUEST, '/');
  }
  engineOf(broker).log.write('info', 'default-user-added', `added user '${name}' in vhost '${vhost}'`, {
    user: name,
    vhost,
  });
}
