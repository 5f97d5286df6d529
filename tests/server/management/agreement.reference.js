import { clients } from './clients.js';
import { onRabbitMQ } from './fixtures.js';
import { operation } from './operation.js';
import { topology } from './topology.js';

topology(onRabbitMQ);
operation(onRabbitMQ);
clients(onRabbitMQ);
