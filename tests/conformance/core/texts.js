// Refusals that several topics expect, in the form that `attempt` gives them.

export const queue = (name) => `queue '${name}' in vhost 'V'`;
export const exchange = (name) => `exchange '${name}' in vhost 'V'`;

export const refused = (method, detail) => `channel 403 ${method}: ACCESS_REFUSED - ${detail}`;
export const missing = (method, resource) => `channel 404 ${method}: NOT_FOUND - no ${resource}`;
export const failed = (method, detail) => `channel 406 ${method}: PRECONDITION_FAILED - ${detail}`;

export const onDefaultExchange = (method) => refused(method, 'operation not permitted on the default exchange');

export const locked = (method, name) =>
  `channel 405 ${method}: RESOURCE_LOCKED - cannot obtain exclusive access to locked ${queue(name)}. ` +
  'It could be originally declared on another connection or the exclusive property value does not match that of ' +
  'the original declaration.';
