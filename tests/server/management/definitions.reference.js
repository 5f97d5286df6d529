import { events } from './events.js';
import { onRabbitMQ } from './fixtures.js';
import { restrictions } from './restrictions.js';
import { shovels } from './shovels.js';

restrictions(onRabbitMQ);
shovels(onRabbitMQ);
events(onRabbitMQ);
