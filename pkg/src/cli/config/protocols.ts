// The keys of the STOMP and MQTT plugins, other than those of their listeners.
import { RANGES } from '../../ranges.ts';
import type { MqttOptions, StompOptions } from '../../types/options.ts';
import { either, flag, integer, meaning, name, oneOf } from '../values.ts';
import type { Conf } from './conf.ts';

export function readStompOptions(conf: Conf): StompOptions {
  return {
    defaultUser: conf.get('stomp.default_user', name),
    defaultPass: conf.password('stomp.default_pass'),
    defaultVhost: conf.get('stomp.default_vhost', name),
    defaultTopicExchange: conf.get('stomp.default_topic_exchange', name),
    defaultNackRequeue: conf.get('stomp.default_nack_requeue', flag),
    implicitConnect: conf.get('stomp.implicit_connect', flag),
    hideServerInfo: conf.get('stomp.hide_server_info', flag),
    maxFrameSize: conf.get('stomp.max_frame_size', integer(...RANGES.stompFrameSize)),
  };
}

export function readMqttOptions(conf: Conf): MqttOptions {
  const packetSize = integer(...RANGES.mqttPacketSize);
  const seconds = either(integer(0, 0xffff_ffff), meaning({ infinity: Infinity }));
  return {
    allowAnonymous: conf.get('mqtt.allow_anonymous', flag),
    disconnectOnUnauthorized: conf.get('mqtt.disconnect_on_unauthorized', flag),
    vhost: conf.get('mqtt.vhost', name),
    exchange: conf.get('mqtt.exchange', name),
    prefetch: conf.get('mqtt.prefetch', integer(...RANGES.mqttPrefetch)),
    maxSessionExpiry: conf.get('mqtt.max_session_expiry_interval_seconds', seconds),
    maxConnectSize: conf.get('mqtt.max_packet_size_unauthenticated', packetSize),
    maxPacketSize: conf.get('mqtt.max_packet_size_authenticated', packetSize),
    topicAliasMaximum: conf.get('mqtt.topic_alias_maximum', integer(0, 0xffff)),
    durableQueueType: conf.get('mqtt.durable_queue_type', oneOf('classic', 'quorum')),
  };
}
