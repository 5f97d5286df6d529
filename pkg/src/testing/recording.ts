import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/engine-of.ts';
import { releaseOf } from '../release.ts';
import type { TraceEvent } from '../trace.ts';
import type { Definitions } from '../types/inspection.ts';
import type { RabbitMQRelease } from '../types/options.ts';
import type { FaultKind } from './types.ts';

/** A fault that `explore` made. */
export interface RecordedFault {
  kind: FaultKind;
  /** The index in `events` of the first event after it. */
  at: number;
  time: number;
  /** Its part of the story. */
  text: string;
  /** Of the message that it struck at. */
  id?: number;
  queue?: string;
  connection?: number;
  lost?: 'ack' | 'publish' | 'confirm';
}

/** One run of a test. `JSON.stringify` of it is a file that the playground replays. */
export interface Recording {
  rabbitmq: RabbitMQRelease;
  /** The topology, with no users or permissions, and no parameters but operator policies. */
  definitions: Definitions;
  events: TraceEvent[];
  faults: RecordedFault[];
  /** How the test failed, if it did. */
  error?: string;
}

/** The broker's history with its topology, for the playground. */
export function recording(broker: Broker): Recording {
  // Users' password hashes, and the URIs in shovels' parameters, do not belong in a file that is passed around.
  const exported = broker.exportDefinitions();
  const parameters = exported.parameters.filter(({ component }) => component === 'operator_policy');
  const definitions = { ...exported, users: [], permissions: [], parameters };
  // An export leaves out exclusive queues, which the events may name.
  for (const { vhost, name, exclusive, durable, autoDelete, arguments: given } of broker.inspect('queues')) {
    if (!exclusive) continue;
    definitions.queues.push({ vhost, name, durable, auto_delete: autoDelete, arguments: given });
    for (const binding of broker.inspect('bindings')) {
      const { source, destination, destinationType, routingKey } = binding;
      if (binding.vhost !== vhost || destination !== name || destinationType !== 'queue' || source === '') continue;
      const route = { source, destination, destination_type: destinationType, routing_key: routingKey };
      definitions.bindings.push({ vhost, ...route, arguments: binding.arguments });
    }
  }
  return { rabbitmq: releaseOf(engineOf(broker)).name, definitions, events: broker.history(), faults: [] };
}
