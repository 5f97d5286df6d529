import { badRequest, found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { checkVhostAndUser, findDefinition } from '../lookup.ts';
import { type Call, NO_CONTENT, ok, route, type Site, stored } from '../route.ts';
import { scopeOf } from '../scope.ts';
import type { Work } from '../slices.ts';
import { addUserLimits } from './limits.ts';

const ALL_USERS = { part: 'definitions', section: 'users' } as const;
const ALL_PERMISSIONS = { part: 'definitions', section: 'permissions' } as const;

const describeUser = (user: object): object => ({ limits: {}, ...user });

const findUser = (site: Site, name: string) => findDefinition(site, 'users', { name });
const userOf = (call: Call<{ user: string }>) => found(findUser(call, call.params.user));

function findPermissions(call: Call<{ vhost: string; user: string }>) {
  return findDefinition(call, 'permissions', { vhost: call.params.vhost, name: call.params.user });
}

function* deleteUsers(site: Site, names: string[]): Work {
  for (const name of names) {
    if (findUser(site, name)) site.broker.deleteUser(name);
    yield;
  }
}

export const USERS = [
  route('GET', '/api/whoami', 'management', ({ user }) =>
    ok({ name: user.name, tags: user.tags, is_internal_user: true }),
  ),

  route('GET', '/api/users', 'administrator', (call) => list(call, ALL_USERS, describeUser)),

  route('GET', '/api/users/without-permissions', 'administrator', (call) =>
    list(call, { ...ALL_USERS, where: { has_permissions: false } }, describeUser),
  ),

  route('GET', '/api/users/:user', 'administrator', (call) => one(call, describeUser(userOf(call)))),

  route('PUT', '/api/users/:user', 'administrator', (call) => {
    const [{ broker, body }, { user: name }] = [call, call.params];
    const [existing, tags] = [findUser(call, name), body.names('tags')];
    const { password, password_hash, hashing_algorithm } = body.all;
    if (password && password_hash) throw badRequest('give password or password_hash, not both');
    if (password) broker.addUser(name, body.text('password'), { tags });
    // With no hash either, the user has no password and cannot log in.
    else broker.importDefinitions({ users: [{ name, tags, password_hash, hashing_algorithm }] });
    if (body.all.limits) addUserLimits(call, name, body.table('limits'));
    return stored(existing);
  }),

  route('DELETE', '/api/users/:user', 'administrator', (call) => {
    call.broker.deleteUser(userOf(call).name);
    return NO_CONTENT;
  }),

  route('POST', '/api/users/bulk-delete', 'administrator', async (call) => {
    await call.finish(deleteUsers(call, call.body.names('users')));
    return NO_CONTENT;
  }),

  route('GET', '/api/permissions', 'administrator', (call) => list(call, ALL_PERMISSIONS)),

  route('GET', '/api/vhosts/:vhost/permissions', 'administrator', (call) =>
    list(call, { ...ALL_PERMISSIONS, ...scopeOf(call) }),
  ),

  route('GET', '/api/users/:user/permissions', 'administrator', (call) =>
    list(call, { ...ALL_PERMISSIONS, where: { user: userOf(call).name } }),
  ),

  route('GET', '/api/permissions/:vhost/:user', 'administrator', (call) => one(call, found(findPermissions(call)))),

  route('PUT', '/api/permissions/:vhost/:user', 'administrator', (call) => {
    const [{ broker, body }, { vhost, user }] = [call, call.params];
    checkVhostAndUser(call, vhost, user);
    const existing = findPermissions(call);
    broker.setPermissions(user, vhost, {
      configure: body.text('configure'),
      write: body.text('write'),
      read: body.text('read'),
    });
    return stored(existing);
  }),

  route('DELETE', '/api/permissions/:vhost/:user', 'administrator', (call) => {
    const { user, vhost } = found(findPermissions(call));
    call.broker.clearPermissions(user, vhost);
    return NO_CONTENT;
  }),
];
