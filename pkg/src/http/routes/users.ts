import { badRequest, found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { findVhost, section } from '../lookup.ts';
import { type Call, NO_CONTENT, ok, route, type Site, stored } from '../route.ts';
import { inScope } from '../scope.ts';

const users = (site: Site) => section(site, 'users').map((user) => ({ ...user, limits: {} }));
const findUser = (site: Site, user: string) => users(site).find(({ name }) => name === user);
const userOf = (call: Call<{ user: string }>) => found(findUser(call, call.params.user));

function findPermissions(call: Call<{ vhost: string; user: string }>) {
  return section(call, 'permissions').find(
    ({ vhost, user }) => vhost === call.params.vhost && user === call.params.user,
  );
}

export const USERS = [
  route('GET', '/api/whoami', 'management', ({ user }) =>
    ok({ name: user.name, tags: user.tags, is_internal_user: true }),
  ),

  route('GET', '/api/users', 'administrator', (call) => list(call, users(call))),

  route('GET', '/api/users/without-permissions', 'administrator', (call) => {
    const permitted = new Set(section(call, 'permissions').map(({ user }) => user));
    return list(
      call,
      users(call).filter(({ name }) => !permitted.has(name)),
    );
  }),

  route('GET', '/api/users/:user', 'administrator', (call) => one(call, userOf(call))),

  route('PUT', '/api/users/:user', 'administrator', (call) => {
    const [{ broker, body }, { user: name }] = [call, call.params];
    const [existing, tags] = [findUser(call, name), body.names('tags')];
    const { password, password_hash, hashing_algorithm } = body.all;
    if (password && password_hash) throw badRequest('give password or password_hash, not both');
    if (password) broker.addUser(name, body.text('password'), { tags });
    // With no hash either, the user has no password and cannot log in.
    else broker.importDefinitions({ users: [{ name, tags, password_hash, hashing_algorithm }] });
    return stored(existing);
  }),

  route('DELETE', '/api/users/:user', 'administrator', (call) => {
    call.broker.deleteUser(userOf(call).name);
    return NO_CONTENT;
  }),

  route('POST', '/api/users/bulk-delete', 'administrator', (call) => {
    const doomed = new Set(call.body.names('users'));
    for (const { name } of users(call)) if (doomed.has(name)) call.broker.deleteUser(name);
    return NO_CONTENT;
  }),

  route('GET', '/api/permissions', 'administrator', (call) => list(call, section(call, 'permissions'))),

  route('GET', '/api/vhosts/:vhost/permissions', 'administrator', (call) =>
    list(call, inScope(call, section(call, 'permissions'))),
  ),

  route('GET', '/api/users/:user/permissions', 'administrator', (call) => {
    const { name } = userOf(call);
    return list(
      call,
      section(call, 'permissions').filter(({ user }) => user === name),
    );
  }),

  route('GET', '/api/permissions/:vhost/:user', 'administrator', (call) => one(call, found(findPermissions(call)))),

  route('PUT', '/api/permissions/:vhost/:user', 'administrator', (call) => {
    const [{ broker, body }, { vhost, user }] = [call, call.params];
    if (!findVhost(call, vhost) || !findUser(call, user)) throw badRequest('vhost_or_user_not_found');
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
