export const HELP = `Runs a RabbitMQ-compatible broker and its web page until stopped.

Usage: leveret [options]
       leveret ping [--port PORT]  exits with 0 if a broker answers, and 1 if not
       leveret check FILE          audits definitions, and exits with 1 if they have errors
       leveret repair DIR          salvages what can be read of a damaged store

The broker:
  --config PATH          rabbitmq.conf, or a folder of .conf files; may be repeated
  --set KEY=VALUE        one key of rabbitmq.conf; may be repeated
  --definitions PATH     imports RabbitMQ's definitions.json, or a folder of such files; may be repeated
  --remote-shovels       also runs the shovels in definitions that name another host
  --data DIR             keeps durable queues and persistent messages here (default: memory only)
  --rabbitmq RELEASE     behaves as RabbitMQ 3.13, 4.2 or 4.3 (default 4.2)
  --memory-limit SIZE    blocks publishers above this, such as 512MiB (default 1GiB, at most 2GiB)

Ports, where 0 picks a free one:
  --host HOST            address to listen on (default 127.0.0.1, this machine only)
  --port PORT            AMQP (default 5672, or 5671 with TLS)
  --http-port PORT       the web page and management API (default 15672, or 15671 with TLS)
  --no-http              serves neither of those
  --stomp                serves STOMP on 61613, and over WebSocket on 15674
  --mqtt                 serves MQTT on 1883, and over WebSocket on 15675
  --stomp-port PORT, --mqtt-port PORT, --web-stomp-port PORT, --web-mqtt-port PORT, --web-amqp-port PORT
                         each serves one of these, on that port
  --allow-origin ORIGIN  lets pages from there open WebSockets; may be repeated
  --allow-host NAME      lets this machine ask for the web page by that name; may be repeated

TLS:
  --tls-cert FILE        a PEM certificate chain; without --tls-port, every port then speaks only TLS
  --tls-key FILE         its private key; if encrypted, set LEVERET_TLS_PASSPHRASE
  --tls-ca FILE          admits only clients with a certificate signed by this authority
  --tls-port PORT        AMQP over TLS, beside the plain ports
  --https-port PORT      the web page and management API over TLS

Output:
  --log-level LEVEL      debug, info, warning, error or none (default info)
  --log-format FORMAT    text or json (default text)
  -h, --help             prints this
  -v, --version          prints the version

Environment: RABBITMQ_DEFAULT_USER, RABBITMQ_DEFAULT_PASS, RABBITMQ_DEFAULT_VHOST, RABBITMQ_CONFIG_FILE and
RABBITMQ_CONFIG_FILES. Flags beat the environment, which beats the files.`;
