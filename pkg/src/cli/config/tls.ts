import type { TlsOptions } from 'node:tls';
import { explained, type GivenPath, read } from '../files.ts';
import type { Flags } from '../flags.ts';
import { flag, integer, matching, oneOf, text } from '../values.ts';
import { type Conf, refusal, type Setting, unenforceable } from './conf.ts';

/** How a listener is secured, with its files not yet read. */
export interface Tls {
  cert: GivenPath;
  key: GivenPath;
  /** If there is one, only clients with a certificate that it has signed are admitted. */
  ca: GivenPath | undefined;
  options: Pick<TlsOptions, 'passphrase' | 'minVersion' | 'maxVersion' | 'ciphers' | 'honorCipherOrder'>;
}

/** The keys that only tune, and can be passed over without admitting anybody. */
const TUNING =
  /^(port|ip|listener|backlog|compress|max_\w+|\w+_timeout|log_\w+|dh|dhfile|honor_ecc_order|reuse_sessions|bypass_pem_cache|secure_renegotiate|client_renegotiation|depth|crl_\w+)(\.|$)/;
/** How many authorities Erlang lets stand between a client's certificate and the trusted one, unless told. */
const USUAL_DEPTH = 10;

/** From the keys that start with `prefix`, and from the flags, which beat them. `origin` gives the port. */
export function readTls(conf: Conf, prefix: string, flags: Flags['tls'], origin = 'a flag'): Tls {
  const [certFile, keyFile] = [conf.path(`${prefix}.certfile`), conf.path(`${prefix}.keyfile`)];
  const cert = flags ? { path: flags.cert } : certFile;
  if (!cert) throw new Error(`${origin}: a TLS port needs ${prefix}.certfile, or --tls-cert and --tls-key`);
  const password = conf.password(`${prefix}.password`);
  const tls = {
    cert,
    key: flags ? { path: flags.key } : (keyFile ?? cert),
    ca: readAuthority(conf, prefix, flags?.ca),
    options: {
      passphrase: process.env.LEVERET_TLS_PASSPHRASE ?? password,
      honorCipherOrder: conf.get(`${prefix}.honor_cipher_order`, flag) ?? true,
      ...readProtocols(conf, prefix),
    },
  };
  const unknown = conf.unread.find(
    ({ key }) => key.startsWith(`${prefix}.`) && !TUNING.test(key.slice(prefix.length + 1)),
  );
  if (unknown) throw refusal(unknown, 'is not a key of TLS that Leveret knows, and may restrict access');
  return tls;
}

/** A client that need not show a certificate gains nothing by one, since it logs in with a password all the same. */
function readAuthority(conf: Conf, prefix: string, flagged: string | undefined): GivenPath | undefined {
  const inFile = conf.path(`${prefix}.cacertfile`);
  const verify = conf.get(`${prefix}.verify`, oneOf('verify_peer', 'verify_none'));
  const isRequired = conf.get(`${prefix}.fail_if_no_peer_cert`, flag) ?? verify === 'verify_peer';
  if (!isRequired && !flagged) return undefined;

  const ca = flagged ? { path: flagged } : inFile;
  const asker = (conf.find(`${prefix}.fail_if_no_peer_cert`) ?? conf.find(`${prefix}.verify`)) as Setting;
  if (!ca) throw refusal(asker, `needs ${prefix}.cacertfile, to check clients' certificates by`);
  const [revocation, depth] = [conf.find(`${prefix}.crl_check`), conf.find(`${prefix}.depth`)];
  if (revocation && conf.read(revocation, text) !== 'false') {
    throw unenforceable(revocation, 'it does not look for revoked certificates');
  }
  if (depth && conf.read(depth, integer(0, 255)) < USUAL_DEPTH) {
    throw unenforceable(depth, 'it does not limit the length of a chain of certificates');
  }
  return ca;
}

function readProtocols(conf: Conf, prefix: string): Tls['options'] {
  const versions = conf.list(`${prefix}.versions`, oneOf('tlsv1.3', 'tlsv1.2', 'tlsv1.1', 'tlsv1'));
  const ciphers = conf.list(`${prefix}.ciphers`, matching(/^[\w-]+$/, "a cipher suite, by OpenSSL's name"));
  const [has12, has13] = (['tlsv1.2', 'tlsv1.3'] as const).map((each) => versions?.includes(each) ?? true);
  if (!has12 && !has13) throw refusal(conf.under(`${prefix}.versions`)[0] as Setting, 'is too old: add tlsv1.2');
  // TLS 1.3 has suites of its own, and Node would offer them though they are not listed.
  const hasSuiteFor13 = ciphers?.some((cipher) => cipher.startsWith('TLS_')) ?? true;
  return {
    minVersion: has12 ? 'TLSv1.2' : 'TLSv1.3',
    maxVersion: has13 && (hasSuiteFor13 || !has12) ? 'TLSv1.3' : 'TLSv1.2',
    ...(ciphers && { ciphers: ciphers.join(':') }),
  };
}

/** Reads the files, and finds now what would otherwise turn every client away. */
export async function loadTls({ cert, key, ca, options }: Tls): Promise<TlsOptions> {
  const loaded = { ...options, cert: read(cert), key: read(key), ...(ca && { ca: read(ca), requestCert: true }) };
  const [{ createSecureContext }, { X509Certificate }] = await Promise.all([import('node:tls'), import('node:crypto')]);
  explained(`use ${cert.path} with ${key.path}`, () => createSecureContext(loaded), cert.origin);
  // Node passes over an authority that it cannot read.
  if (ca) explained(`use ${ca.path}`, () => new X509Certificate(read(ca)), ca.origin);
  return loaded;
}
