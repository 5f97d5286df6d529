import { badRequest } from '../errors.ts';
import { isToken } from '../logins.ts';
import { NO_CONTENT, ok, route } from '../route.ts';
import { findRows } from '../rows.ts';

export const LOGIN = [
  route('POST', '/api/login', 'management', ({ logins, user, headers: { authorization = '' } }) => {
    // Otherwise a token that had leaked could outlast the logout.
    if (isToken(authorization)) throw badRequest('a login takes a name and a password');
    return ok({ token: logins.open(user.name, authorization) });
  }),

  route('GET', '/api/login', 'management', async ({ engine, user, finish }) => {
    const selection = { part: 'definitions', section: 'vhosts', vhostsOf: user.nameUnless('administrator') } as const;
    const names = (await finish(findRows(engine, selection))).map(({ name }) => String(name)).sort();
    const vhosts = names.map((name) => ({ name, permitted: user.hasPermissionsIn(name) }));
    return ok({ name: user.name, tags: user.tags, vhosts });
  }),

  route('DELETE', '/api/login', 'management', ({ logins, headers }) => {
    logins.close(headers.authorization);
    return NO_CONTENT;
  }),
];
