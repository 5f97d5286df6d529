import { onRabbitMQ } from './fixtures.js';
import { operation } from './operation.js';
import { topology } from './topology.js';

topology(onRabbitMQ);
operation(onRabbitMQ);
