import { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Endpoint } from '../engine/transport.ts';
import { tlsOptionsOf } from '../net/endpoint.ts';

/** When the certificate that a listener shows expires, if it has one. */
export function expiryOf(endpoint: Endpoint): Date | undefined {
  const options = tlsOptionsOf.get(endpoint);
  if (!options) return undefined;
  // A socket that never connects reads the certificate in any form that the listener took it in.
  const socket = new TLSSocket(new Socket(), { ...options, isServer: true });
  const certificate = socket.getCertificate();
  socket.destroy();
  return certificate && 'valid_to' in certificate ? new Date(certificate.valid_to) : undefined;
}
