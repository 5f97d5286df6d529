// Stands between `intercept` and the network, so that a fault in it cannot dial out. Load it before intercepting.
const { Socket } = require('node:net');

const { connect } = Socket.prototype;
/** The ports of loopback servers that the tests have started. */
const allowed = new Set();
/** Every other `host:port` that got past `intercept`. */
const escaped = [];

Socket.prototype.connect = function fenced(...args) {
  const [first, second] = args.flat();
  const { port, host } = typeof first === 'object' ? first : { port: first, host: second };
  if (host === '127.0.0.1' && allowed.has(Number(port))) return connect.apply(this, args);
  escaped.push(`${host}:${port}`);
  return this.destroy(new Error(`fenced off: ${host}:${port}`));
};

module.exports = { allowed, escaped };
